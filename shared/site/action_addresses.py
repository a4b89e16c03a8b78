"""Addresses that log out or change something when they are requested with a login. Pure.

A verb counts where it is all of a folder, a file's name or a command. So `/posts/7/delete` is an
action, and `/docs/delete-a-user` is an article.
"""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from shared import lazy_re
from shared.site.settings import Site
from shared.urls import identity

# As `letters` leaves them.
LOGOUT = (
    r"log(?:out|off|meout)|sign(?:out|off)|endsession|disconnect|abmeld(?:en|ung)|ausloggen"
    r"|(?:se|me)?d[eé]connect?(?:er|xion|ion)|d[eé]connexion|cerrar(?:la)?sesi[oó]n|salir"
    r"|desconectar(?:se)?|sair|(?:terminar|encerrar)sess[aã]o|esci|disconnetti(?:ti)?|uitloggen"
    r"|afmelden|loggaut|loggut|logud|kirjauduulos|wyloguj(?:si[eę])?|odhl[aá]sit(?:se)?"
    r"|kijelentkez[eé]s|[cç][iı]k[iı][sş](?:yap)?|выход|выйти|вийти|退出(?:登录)?|注销|登出"
    r"|ログアウト|サインアウト|로그아웃"
)
DESTRUCTIVE = (
    r"delete|del|remove|destroy|purge|erase|trash|revoke|deactivate|unsubscribe|unpublish|cancel"
    r"|l(?:ö|oe)schen|entfernen|abbestellen|supprimer|eliminar|borrar|excluir|elimina|verwijderen"
    r"|usu[nń]|удалить|删除|削除|삭제"
)
# These also name pages, as in `/watch?v=7`, so they count only as done to something.
_MILD = (
    r"(?:un)?(?:like|follow|watch|star|pin|lock|block|flag|subscribe|publish)|(?:up|down)?vote"
    r"|approve|reject|accept|decline|close|reopen|resolve|restore|revert|rollback|reset|toggle"
    r"|enable|disable|activate|ban|leave|join|duplicate|clear|empty|mark(?:all)?(?:as)?(?:un)?read"
)

_LOGOUT = lazy_re.compile(
    rf"(?:special|spezial|jspringsecurity)?"
    rf"(?:user|account|customer|member|session|auth|sso|saml|oidc|do|ajax)?"
    rf"(?:{LOGOUT})(?:all|user|now|action|servlet|handler)?"
)
_DESTRUCTIVE = lazy_re.compile(DESTRUCTIVE)
_VERB = lazy_re.compile(f"{DESTRUCTIVE}|{_MILD}")
_ID = lazy_re.compile(r"\d+|[\da-f-]{24,}")
_SCRIPT = lazy_re.compile(
    r"\.(?:[sx]?html?|php\d?|as[ph]x?|jsp[ax]?|jsf|cfm|cgi|pl|do|action|json)$"
)
_OWN_THINGS = lazy_re.compile(r"accounts?|settings|profile|me|my|admin|cart|basket")
_COMMAND = lazy_re.compile(r"action|act|do|op|cmd|task|mode|method|route|controller|r")
# A token against forged requests is only put on a link that changes something.
_GUARD = lazy_re.compile(r"(?:wp)?nonce|sesskey|[cx]srf\w*|(?:atl|authenticity)token|addtocart")
_WORD_BREAK = lazy_re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def letters(text: str) -> str:
    """
    >>> letters("Log-out »")
    'logout'
    """
    return re.sub(r"[\W_]+", "", text.lower())


def acts_on(site: Site, url: str) -> bool:
    """Must a crawl of this site keep away from the address? A seed is taken for a page."""
    return site.has_login and is_action(url) and identity(url) not in map(identity, site.seeds)


def is_action(url: str) -> bool:
    parts = urlsplit(url)
    route, _, route_query = parts.fragment.partition("?")
    pairs = parse_qsl(f"{parts.query}&{route_query}".replace(";", "&"), keep_blank_values=True)
    names_a_thing = any(letters(name).endswith("id") for name, _ in pairs)
    path = unquote(f"{parts.path}/{route.lstrip('!')}")
    steps = [_SCRIPT.sub("", step.partition(";")[0]) for step in path.split("/") if step]
    return _path_acts(steps, names_a_thing) or any(_parameter_acts(*pair) for pair in pairs)


def _path_acts(steps: list[str], names_a_thing: bool) -> bool:
    if any(_LOGOUT.fullmatch(each) or _DESTRUCTIVE.fullmatch(each) for each in map(letters, steps)):
        return True
    for at, step in enumerate(steps):
        if not _is_command(step):
            continue
        neighbours = [*steps[:at][-1:], *steps[at + 1 : at + 2]]
        is_last = at == len(steps) - 1
        if any(map(_ID.fullmatch, neighbours)):
            return True
        if is_last and (names_a_thing or (at and _OWN_THINGS.fullmatch(steps[0].lower()))):
            return True
    return False


def _is_command(step: str) -> bool:
    """As `approve`, `delete-user` and `userDelete` are, and no sentence is."""
    words = [word.lower() for word in _WORD_BREAK.split(step) if word]
    is_pair = len(words) == 2 and any(map(_DESTRUCTIVE.fullmatch, words))
    return is_pair or bool(_VERB.fullmatch(letters(step)))


def _parameter_acts(name: str, value: str) -> bool:
    key, last = letters(name), re.split(r"[/.|]", value)[-1]
    if _GUARD.fullmatch(key) or _LOGOUT.fullmatch(key) or _is_command(name.removesuffix("_id")):
        return True
    if _COMMAND.fullmatch(key) and _is_command(last):
        return True
    return bool(_LOGOUT.fullmatch(letters(last)))
