"""The pages of a small blog."""


def text_of(name):
    return f"Growing {name} takes deep soil, a little shelter and a good deal of patience."


def document(main, head="", body=""):
    return f"<html><head>{head}</head><body {body}><main>{main}</main></body></html>"


def post(name, more="", head=""):
    return document(f"<h1>Growing {name}</h1><p>{text_of(name)}</p><p>Sow in May.</p>{more}", head)


def cards(names, summary=text_of, link="/{}"):
    return "".join(
        f'<h2><a href="{link.format(name)}">Growing {name}</a></h2><p>{summary(name)}</p>'
        f"<p>May {day}, 2024</p>"
        for day, name in enumerate(names, 1)
    )


def archive(title, names, before="", after="", **options):
    return document(f"<h1>{title}</h1>{before}{cards(names, **options)}{after}")
