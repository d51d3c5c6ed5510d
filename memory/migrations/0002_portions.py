"""Move each key's and end user's usage out of the roll-ups, into rows a quarter of the size."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

COUNTS = ("requests", "refused", "failed", "recalls", "empty_recalls", "records", "context_tokens")
ROWS_AT_ONCE = 2000


def move_portions(apps: Any, editor: Any) -> None:
    rollups = apps.get_model("memory", "Rollup").objects
    portion = apps.get_model("memory", "Portion")
    totals = {
        (project, span, start): pk
        for pk, project, span, start in rollups.filter(by="project").values_list(
            "pk", "project", "span", "start"
        )
    }
    parts, last = rollups.exclude(by="project").order_by("pk"), 0
    while rows := list(parts.filter(pk__gt=last)[:ROWS_AT_ONCE]):
        portion.objects.bulk_create(
            portion(
                rollup_id=totals[row.project_id, row.span, row.start],
                of_user=row.by == "user",
                subject=bytes.fromhex(row.subject.replace("-", "")),
                **{name: getattr(row, name) for name in (*COUNTS, "operations")},
            )
            for row in rows
        )
        last = rows[-1].pk
    editor.execute("""DELETE FROM memory_rollup WHERE "by" != 'project'""")
    # PostgreSQL alters no table while checks of its foreign keys are put off.
    editor.connection.check_constraints(["memory_portion"])


class Migration(migrations.Migration):
    dependencies = [("memory", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Portion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                *((name, models.PositiveBigIntegerField(default=0)) for name in COUNTS),
                ("of_user", models.BooleanField()),
                ("subject", models.BinaryField(max_length=16)),
                ("operations", models.PositiveBigIntegerField(default=0)),
                (
                    "rollup",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="portions",
                        to="memory.rollup",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        *map(models.F, ("rollup", "of_user", "operations", "id")),
                        name="busiest_portions",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("rollup", "of_user", "subject"), name="one_portion"
                    )
                ],
            },
        ),
        migrations.RunPython(move_portions),
        migrations.RemoveConstraint("rollup", "one_rollup"),
        migrations.RemoveIndex("rollup", "busiest"),
        migrations.RemoveField("rollup", "by"),
        migrations.RemoveField("rollup", "subject"),
        migrations.RemoveField("rollup", "operations"),
        migrations.AddConstraint(
            "rollup",
            models.UniqueConstraint(fields=("project", "span", "start"), name="one_rollup"),
        ),
    ]
