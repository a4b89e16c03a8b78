"""A Spirit forum, with the settings of its project template. Each page of a thread is real."""

import math

import spirit
from any_site import CONTENT, date_of, serve
from django.apps import apps
from django.core.wsgi import get_wsgi_application
from django.urls import include, path
from django_site import settings_in, start

POSTS_PER_PAGE = 20  # Spirit's default

users = start(
    **settings_in(spirit, "extra/project_template/project_name/settings/base.py")
    | {
        "ROOT_URLCONF": __name__,
        "LOGGING": {},
        "ST_SITE_URL": "https://spirit.example.com/",
        "HAYSTACK_CONNECTIONS": {
            "default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}
        },
        "HAYSTACK_SIGNAL_PROCESSOR": "haystack.signals.BaseSignalProcessor",
    }
)
from spirit.core.utils.markdown import Markdown  # noqa: E402 - It needs Django to be set up.

urlpatterns = [path("", include("spirit.urls"))]
Category = apps.get_model("spirit_category.Category")
Topic = apps.get_model("spirit_topic.Topic")
Comment = apps.get_model("spirit_comment.Comment")

real = []
for page in CONTENT["pages"]:
    topic = Topic.objects.create(
        category=Category.objects.get_or_create(title=page["category"])[0],
        title=page["title"],
        user=users[page["thread"][0]["author"]],
        date=date_of(page),
        last_active=date_of(page, len(page["thread"])),
        comment_count=len(page["thread"]),
    )
    for number, post in enumerate(page["thread"]):
        Comment.objects.create(
            topic=topic,
            user=users[post["author"]],
            comment=post["text"],
            comment_html=Markdown().render(post["text"]),
            date=date_of(page, number),
        )
    first, last_page = topic.get_absolute_url(), math.ceil(len(page["thread"]) / POSTS_PER_PAGE)
    real += [first, *(f"{first}?page={number}" for number in range(2, last_page + 1))]
serve(get_wsgi_application(), real, optional=["/"])
