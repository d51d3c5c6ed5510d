"""What the control plane keeps about a project's traffic. None of it is text or a user's id."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from accounts.models import ApiKey, Project


class LoggedRequest(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    at = models.DateTimeField()
    method = models.CharField(max_length=10)
    route = models.CharField(max_length=200)  # The pattern, with no id filled in.
    status = models.PositiveSmallIntegerField()
    status_class = models.PositiveSmallIntegerField()  # Its first digit, for the index.
    milliseconds = models.FloatField()
    key = models.ForeignKey(
        ApiKey, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    interface = models.CharField(max_length=20)
    client = models.CharField(max_length=64, blank=True)

    class Meta:
        # One for each filter, so that a rare value is not found by reading the whole log.
        indexes = [
            models.Index("project", "at", name="requests_by_time"),
            models.Index("project", "status_class", "at", name="requests_by_status"),
            models.Index("project", "route", "at", name="requests_by_route"),
            models.Index("project", "key", "at", name="requests_by_key"),
            models.Index("project", "interface", "at", name="requests_by_interface"),
        ]

    def __str__(self) -> str:
        return f"{self.method} {self.route}"


class Counted(models.Model):
    requests = models.PositiveBigIntegerField(default=0)
    refused = models.PositiveBigIntegerField(default=0)
    failed = models.PositiveBigIntegerField(default=0)
    recalls = models.PositiveBigIntegerField(default=0)
    empty_recalls = models.PositiveBigIntegerField(default=0)
    records = models.PositiveBigIntegerField(default=0)
    context_tokens = models.PositiveBigIntegerField(default=0)

    class Meta:
        abstract = True


class Rollup(Counted):
    """What a project did in an hour, day or month."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    span = models.CharField(max_length=10)  # "hour", "day" or "month".
    start = models.DateTimeField()
    latencies = models.JSONField(default=dict)  # Of its recalls: services/latencies.py.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "span", "start"], name="one_rollup")
        ]

    def __str__(self) -> str:
        return f"The {self.span} from {self.start}"


class Portion(Counted):
    """One key's or end user's part of a day or month. There are many, so each is a few bytes."""

    NOBODY, EVERYONE = b"", b"*"

    rollup = models.ForeignKey(Rollup, models.CASCADE, related_name="portions", db_index=False)
    of_user = models.BooleanField()  # Or else of a key.
    subject = models.BinaryField(max_length=16)  # A key's id, a pseudonym, or one of those above.
    operations = models.PositiveBigIntegerField(default=0)  # Recalls and records, for the index.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["rollup", "of_user", "subject"], name="one_portion")
        ]
        indexes = [models.Index("rollup", "of_user", "operations", "id", name="busiest_portions")]

    def __str__(self) -> str:
        return f"{self.subject.hex()} in roll-up {self.rollup_id}"


class Sighting(models.Model):
    """When a kind of client last called through an interface."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    interface = models.CharField(max_length=20)
    client = models.CharField(max_length=64, blank=True)
    at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "interface", "client"], name="one_sighting")
        ]

    def __str__(self) -> str:
        return f"{self.client} through {self.interface}"


class Strain(models.Model):
    """When a key last came close to its rate limit, or passed it."""

    key = models.OneToOneField(ApiKey, models.CASCADE, primary_key=True, related_name="strain")
    at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"{self.key} at {self.at}"


class Quota(models.Model):
    """Null is no limit."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    recalls_per_month = models.PositiveBigIntegerField(null=True)
    records_per_month = models.PositiveBigIntegerField(null=True)
    storage_megabytes = models.PositiveBigIntegerField(null=True)

    def __str__(self) -> str:
        return f"Quota of {self.project}"


class Webhook(models.Model):
    """A receiver of the project's audit trail, and how far along the trail it is."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    url = models.CharField(max_length=2000)
    description = models.CharField(max_length=100, blank=True)
    events = models.JSONField(default=list)  # Empty for all.
    enabled = models.BooleanField(default=True)
    secret = models.CharField(max_length=100)  # Signing needs it whole, so it is not hashed.
    previous_secret = models.CharField(max_length=100, blank=True)
    rotated_at = models.DateTimeField(null=True)
    cursor = models.PositiveBigIntegerField()  # The last audit entry that it is done with.
    failures = models.PositiveIntegerField(default=0)  # In a row, on the entry after the cursor.
    retry_at = models.DateTimeField(null=True)
    last_error = models.CharField(max_length=300, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at", "id"]

    def __str__(self) -> str:
        return str(self.id)


class Delivery(models.Model):
    """One attempt to deliver one event."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    message_id = models.CharField(max_length=64)
    event = models.CharField(max_length=50)
    attempt = models.PositiveIntegerField()
    at = models.DateTimeField()
    status = models.PositiveSmallIntegerField(null=True)  # Null when there was no reply.
    error = models.CharField(max_length=300, blank=True)
    milliseconds = models.FloatField()

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [models.Index("webhook", "at", name="deliveries_by_time")]

    def __str__(self) -> str:
        return self.message_id
