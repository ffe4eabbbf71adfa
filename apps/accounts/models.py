from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower


class User(AbstractUser):
    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="one_user_for_a_name_in_any_case")]

    @property
    def is_maintainer(self) -> bool:
        return self.is_superuser


class Token(models.Model):
    """Only its hash is kept, so a token is shown once."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    sha256 = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
