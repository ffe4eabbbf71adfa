"""A read-only Django admin. Every change must go through a service, which checks it and logs it."""

from typing import Any

from allauth.account.decorators import secure_admin_login
from django.apps import apps
from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest

from apps.mail.models import QueuedEmail

_SECRET_FIELDS = ("password",)
_SHORT_FIELD_TYPES = ("CharField", "DateTimeField", "DateField", "BooleanField", "ForeignKey")


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Shows any model's rows without their secrets, and allows no change."""

    show_full_result_count = False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [
            field.name
            for field in (*self.opts.fields, *self.opts.many_to_many)
            if field.name not in _SECRET_FIELDS
        ]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        short_fields = [
            field
            for field in self.opts.fields
            if field.get_internal_type() in _SHORT_FIELD_TYPES and field.name not in _SECRET_FIELDS
        ]
        return ["pk", *(field.attname for field in short_fields[:7] if not field.primary_key)]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


site = admin.AdminSite()
site.site_header = "Paribus, read only"
site.site_title = site.site_header
# The admin's own sign-in form would bypass the limit on failed sign-ins.
site.login = secure_admin_login(site.login)  # type: ignore[method-assign]
site.register([model for model in apps.get_models() if model.__module__.startswith("apps.")], ReadOnlyAdmin)
# A message that waits may hold a link that resets someone's password.
site.unregister(QueuedEmail)
