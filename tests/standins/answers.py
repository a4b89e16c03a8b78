"""A page of ordinary length, and the bad answers that may take its place."""

from tests.standins.website import Reply, html, redirect


def article(name, price=99):
    facts = (f"The {name} model has part {part}, tested at {name} works." for part in "abcdefghij")
    return html(name, f"Buy now for ${price}.", *facts)


def heading_and(name, text):
    return f"<title>{name}</title><main><h1>{name}</h1>{text}</main>"


PASSWORD = (
    "<p>This content is password protected. To view it please enter your password below:</p>"
    "<form><label>Password: <input type=password></label><input type=submit value=Enter></form>"
)
LOGIN = heading_and("Log in", "<form>Email <input> Password <input type=password></form>")
# Each is a function of the page's name.
GONE = {
    "404": lambda name: Reply("", 404),
    "410": lambda name: Reply("", 410),
    "soft 404": lambda name: html("Page not found", "The page you are looking for does not exist."),
    "401": lambda name: Reply("", 401),
    "451": lambda name: Reply("", 451),
    "password form": lambda name: heading_and(f"Protected: {name}", PASSWORD),
    "password form under its heading": lambda name: heading_and(name, PASSWORD),
    "login page": lambda name: LOGIN,
    "redirect to a login": lambda name: redirect(f"/login?next=/{name}", 302),
    "301 to other content": lambda name: redirect("/"),
    "meta refresh": lambda name: '<meta http-equiv="refresh" content="0; url=/">Redirecting',
}
REFUSED = {"403": lambda name: Reply("", 403), "302": lambda name: redirect("/", 302)}
HOLLOW = {
    "nothing": lambda name: heading_and(name, ""),
    "database": lambda name: heading_and(name, "<p>Error establishing a database connection</p>"),
    "not loaded": lambda name: heading_and(name, "<p>Content could not be loaded</p>"),
}
FAILING = {
    "500": lambda name: Reply("", 500),
    "challenge": lambda name: (
        "<title>Just a moment...</title>Enable JavaScript and cookies to continue"
    ),
}
BAD = GONE | REFUSED | HOLLOW | FAILING
