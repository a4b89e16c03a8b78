"""A PunkwebBB forum. Each page of a thread is real."""

import math
import re

from any_site import CONTENT, date_of, serve, words_of
from django.apps import apps
from django.core.wsgi import get_wsgi_application
from django.urls import include, path
from django_site import project, start

REPLIES_PER_PAGE = 10  # PunkwebBB's default

users = start(
    **project("punkweb_bb", context_processors=["punkweb_bb.context_processors.punkweb_bb"]),
    ROOT_URLCONF=__name__,
    LOGIN_URL="/login/",
    PUNKWEB_BB={"SITE_NAME": "Acme", "SITE_TITLE": "Acme Board"},
)
urlpatterns = [path("", include("punkweb_bb.urls"))]
Board = apps.get_model("punkweb_bb.Subcategory")


def bbcode(post: dict) -> str:
    text = re.sub("```\n(.*?)\n```", r"[code]\1[/code]", post["text"], flags=re.DOTALL)
    return re.sub("^> (.*)", r"[quote]\1[/quote]", text).replace("`", "")


for name, signature in CONTENT["signatures"].items():
    users[name].profile.signature = signature
    users[name].profile.save()
support = apps.get_model("punkweb_bb.Category").objects.create(name="Support", slug="support")
real = []
for page in CONTENT["pages"]:
    question, *replies = page["thread"]
    board, _ = Board.objects.get_or_create(
        category=support, name=page["category"], slug="-".join(words_of(page["category"]))
    )
    thread = board.threads.create(
        title=page["title"], user=users[question["author"]], content=bbcode(question)
    )
    for number, reply in enumerate(replies, start=1):
        post = thread.posts.create(user=users[reply["author"]], content=bbcode(reply))
        thread.posts.filter(pk=post.pk).update(created_at=date_of(page, number))
    board.threads.filter(pk=thread.pk).update(
        created_at=date_of(page), last_post_created_at=date_of(page, len(replies))
    )
    first, last_page = thread.get_absolute_url(), math.ceil(len(replies) / REPLIES_PER_PAGE)
    real += [first, *(f"{first}?page={number}" for number in range(2, last_page + 1))]
serve(get_wsgi_application(), real, optional=["/"])
