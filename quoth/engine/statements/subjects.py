"""What a lasting statement can be about. Files store a subject's place in `SUBJECTS`."""

import re

TITLES = {
    "health.allergy": "Allergies",
    "health.condition": "Health",
    "health.medication": "Medication",
    "diet.regimen": "Diet",
    "diet.avoidance": "Foods avoided",
    "identity.name": "Name",
    "identity.age": "Age",
    "identity.background": "Background",
    "identity.contact": "Contact details",
    "home.place": "Where they live",
    "home.dwelling": "Home",
    "home.transport": "Getting around",
    "work.job": "Job",
    "work.study": "Education",
    "work.schedule": "Routine",
    "work.tools": "Devices and services",
    "family.partner": "Partner",
    "family.children": "Children",
    "family.relatives": "Family",
    "family.pets": "Pets",
    "plans.event": "Plans",
    "plans.goal": "Goals",
    "tastes.food": "Food and drink",
    "tastes.media": "Books, music and films",
    "tastes.activity": "Hobbies",
    "tastes.travel": "Travel",
    "tastes.style": "Style",
    "tastes.other": "Preferences",
    "instruction.replies": "Wishes for replies",
    "instruction.code": "Coding rules",
}
SUBJECTS = tuple(TITLES)
ALLERGY = SUBJECTS.index("health.allergy")
NAMES_ALLERGY = re.compile(r"(?i)all?[eé]rg|аллерг|[过過]敏")

# A person mostly has one of each of these, so a later statement is likely to be a new value.
# The others add up: a second allergy says nothing of the first.
SINGLE = frozenset(
    SUBJECTS.index(name)
    for name in (
        "diet.regimen",
        "identity.name",
        "identity.age",
        "home.place",
        "work.job",
        "family.partner",
    )
)
