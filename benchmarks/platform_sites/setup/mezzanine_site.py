"""A Mezzanine site, with the settings of its project template. Its posts and pages are real."""

import mezzanine
from any_site import CONTENT, date_of, serve
from django.apps import apps
from django.core.wsgi import get_wsgi_application
from django.urls import include, path
from django.views.generic import TemplateView
from django_site import settings_in, start
from markdown import markdown

PLAIN_PAGES = 6

users = start(
    **settings_in(mezzanine, "project_template/project_name/settings.py")
    | {"ROOT_URLCONF": __name__, "SITE_TITLE": "Acme Engineering"}
)
apps.get_model("sites.Site").objects.update(domain="mezzanine.example.com")
urlpatterns = [
    path("", TemplateView.as_view(template_name="index.html"), name="home"),
    path("", include("mezzanine.urls")),
]
Page = apps.get_model("pages.RichTextPage")
Post = apps.get_model("blog.BlogPost")
Category = apps.get_model("blog.BlogCategory")
Keyword = apps.get_model("generic.Keyword")
Comment = apps.get_model("generic.ThreadedComment")


def fields_of(page: dict) -> dict:
    html = markdown("\n\n".join(page["blocks"]), extensions=["fenced_code"])
    return {"title": page["title"], "content": html, "publish_date": date_of(page)}


Page.objects.create(title="Blog", slug="blog")
handbook = Page.objects.create(**fields_of(CONTENT["pages"][0]))
real = [handbook]
for page in CONTENT["pages"][1:PLAIN_PAGES]:
    real.append(Page.objects.create(**fields_of(page), parent=handbook))
for page in CONTENT["pages"][PLAIN_PAGES:]:
    post = Post.objects.create(**fields_of(page), user=users[page["author"]])
    post.categories.add(Category.objects.get_or_create(title=page["category"])[0])
    post.related_posts.add(*post.categories.get().blogposts.exclude(pk=post.pk)[:1])
    for tag in page["tags"]:
        post.keywords.create(keyword=Keyword.objects.get_or_create(title=tag)[0])
    for number, comment in enumerate(page["comments"], start=1):
        Comment.objects.create(
            content_object=post,
            site_id=1,
            user_name=comment["author"],
            comment=comment["text"],
            submit_date=date_of(page, number),
        )
    real.append(post)
serve(get_wsgi_application(), [page.get_absolute_url() for page in real], optional=["/"])
