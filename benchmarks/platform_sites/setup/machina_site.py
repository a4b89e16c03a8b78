"""A django-machina forum that guests may read. Each page of a thread is real."""

import math

import machina
from any_site import CONTENT, date_of, serve
from django.apps import apps
from django.core.wsgi import get_wsgi_application
from django.urls import include, path, reverse
from django_site import project, start

POSTS_PER_PAGE = 15  # machina's default
APPS = """forum forum_conversation forum_conversation.forum_attachments
forum_conversation.forum_polls forum_feeds forum_moderation forum_search forum_tracking
forum_member forum_permission"""

users = start(
    **project(
        *("mptt", "haystack", "widget_tweaks", "machina"),
        *(f"machina.apps.{app}" for app in APPS.split()),
        middleware=["machina.apps.forum_permission.middleware.ForumPermissionMiddleware"],
        context_processors=["machina.core.context_processors.metadata"],
        template_folders=[machina.MACHINA_MAIN_TEMPLATE_DIR],
    ),
    ROOT_URLCONF=__name__,
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    CACHES={
        name: {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
        for name in ("default", "machina_attachments")
    },
    HAYSTACK_CONNECTIONS={"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}},
    MACHINA_FORUM_NAME="Acme Community",
    MACHINA_MARKUP_LANGUAGE=(
        "machina.core.markdown.markdown",
        {"safe_mode": "escape", "extras": ["fenced-code-blocks"]},
    ),
)
urlpatterns = [path("", include("machina.urls"))]
Forum = apps.get_model("forum.Forum")
Topic = apps.get_model("forum_conversation.Topic")
Post = apps.get_model("forum_conversation.Post")

for permission in apps.get_model("forum_permission.ForumPermission").objects.filter(
    codename__in=["can_see_forum", "can_read_forum"]
):
    apps.get_model("forum_permission.UserForumPermission").objects.create(
        permission=permission, anonymous_user=True, has_perm=True
    )
for name, signature in CONTENT["signatures"].items():
    apps.get_model("forum_member.ForumProfile").objects.create(
        user=users[name], signature=signature
    )

support = Forum.objects.create(name="Support", type=Forum.FORUM_CAT)
Post._meta.get_field("created").auto_now_add = False
real = []
for page in CONTENT["pages"]:
    forum, _ = Forum.objects.get_or_create(
        name=page["category"],
        description=f"Questions and answers about {page['category'].lower()}.",
        type=Forum.FORUM_POST,
        parent=support,
    )
    topic = Topic.objects.create(
        forum=forum,
        subject=page["title"],
        poster=users[page["thread"][0]["author"]],
        type=Topic.TOPIC_POST,
        status=Topic.TOPIC_UNLOCKED,
    )
    for number, post in enumerate(page["thread"]):
        Post.objects.create(
            topic=topic,
            poster=users[post["author"]],
            subject=f"Re: {page['title']}" if number else page["title"],
            content=post["text"],
            created=date_of(page, number),
        )
    Topic.objects.filter(pk=topic.pk).update(created=date_of(page))
    first = reverse("forum_conversation:topic", args=[forum.slug, forum.pk, topic.slug, topic.pk])
    last_page = math.ceil(len(page["thread"]) / POSTS_PER_PAGE)
    real += [first, *(f"{first}?page={number}" for number in range(2, last_page + 1))]
serve(get_wsgi_application(), real, optional=["/"])
