"""The routes for removing a submission, and for suspending and deleting accounts."""

from django.urls import path

from apps.moderation import views

urlpatterns = [
    path("submissions/<int:number>/remove", views.remove_submission, name="remove_submission"),
    path("desk/suspensions", views.suspensions, name="suspensions"),
    path("desk/suspensions/lift", views.lift_suspension, name="lift_suspension"),
    path("accounts/delete", views.delete_account, name="delete_account"),
]
