"""The routes for cancelling and removing what users sent, and for suspending and deleting accounts."""

from django.urls import path

from apps.moderation import views

urlpatterns = [
    path("submissions/<int:number>/remove", views.remove_submission, name="remove_submission"),
    path("submissions/<int:number>/cancel-scoring", views.cancel_scoring, name="cancel_scoring"),
    path("defects/<int:number>/remove", views.remove_report, name="remove_report"),
    path("desk/suspensions", views.suspensions, name="suspensions"),
    path("desk/suspensions/lift", views.lift_suspension, name="lift_suspension"),
    path("desk/suspensions/<int:number>/delete", views.delete_suspended, name="delete_suspended"),
    path("accounts/delete", views.delete_account, name="delete_account"),
]
