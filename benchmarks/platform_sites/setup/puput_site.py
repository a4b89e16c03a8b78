"""A Wagtail site whose front page leads to its Puput blog. Each post is real."""

from any_site import CONTENT, date_of, serve, words_of
from django.apps import apps
from django.core.wsgi import get_wsgi_application
from django.urls import include, path
from django.views.generic import RedirectView
from django_site import project, start
from markdown import markdown
from puput import PUPUT_APPS

users = start(
    **project("django.contrib.sitemaps", "django.contrib.staticfiles", *PUPUT_APPS),
    ROOT_URLCONF=__name__,
    WAGTAIL_SITE_NAME="Acme Journal",
    WAGTAIL_ENABLE_UPDATE_CHECK=False,
)
urlpatterns = [path("", RedirectView.as_view(url="/blog/")), path("", include("puput.urls"))]
Entry = apps.get_model("puput.EntryPage")
Category = apps.get_model("puput.Category")

blog = apps.get_model("puput.BlogPage")(title="Acme Journal", slug="blog")
sites = apps.get_model("wagtailcore.Site").objects
sites.update(hostname="puput.example.com")
sites.get().root_page.add_child(instance=blog)
real = []
for page in CONTENT["pages"]:
    entry = Entry(
        title=page["title"],
        slug="-".join(words_of(page["title"])),
        body=markdown("\n\n".join(page["blocks"]), extensions=["fenced_code"]),
        date=date_of(page),
        last_published_at=date_of(page),
        owner=users[page["author"]],
    )
    entry.tags.add(*page["tags"])
    entry.entry_categories.create(category=Category.objects.get_or_create(name=page["category"])[0])
    blog.add_child(instance=entry)
    real.append(f"/blog/{entry.date:%Y/%m/%d}/{entry.slug}/")
serve(get_wsgi_application(), real, optional=["/", "/blog/"])
