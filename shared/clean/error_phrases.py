"""How stand-ins for a page are worded, in the major languages.

The patterns apply to lower-case words with one space between them, a sentence to a line.
"""

import re
from dataclasses import dataclass
from functools import cache

from shared.codes import Code

_NOT_LITERAL = re.compile(r"(?:\(.*\)|\[.*?\]|\\\w|.(?=[?*{])|[.^$])(?:[?*+]|\{.*?\})?")


def find(wording: str, text: str) -> list[re.Match[str]]:
    """Match patterns that are parted by semicolons.

    Compiling them all would cost as much as cleaning several pages, and most never match. So only
    those are compiled whose longest literal part is in the text.
    """
    likely = [pattern for literal, pattern in _patterns(wording) if literal in text]
    return list(re.finditer("|".join(likely), text, re.MULTILINE)) if likely else []


@cache
def _patterns(wording: str) -> list[tuple[str, str]]:
    return [(max(_NOT_LITERAL.split(each), key=len), each) for each in wording.split(";") if each]


@dataclass(frozen=True)
class Kind:
    code: Code
    headline: str  # the whole of a title or heading
    tell: str  # in the text: said to a visitor, not about the subject
    unmistakable: str = ""  # in a headline: then a page's brevity is the second sign
    bare: bool = True  # whether the headline with no sentence under it can only be a stand-in
    address: str = ""  # a last segment that promises just this page


_OUTAGE = (
    "try again (?:later|in a|shortly|soon);(?:ll|will|should) be back"
    ";check back(?: later| soon| shortly| in| again| tomorrow|$)"
    ";the server encountered;temporarily unable to;no server is available"
    ";can t connect to the server;ray id;(?:for|the|any) inconvenience"
    ";(?:we are|we re|site is|is currently) (?:currently )?(?:down|perform|under|doing)"
    ";später (?:erneut|noch|wieder);wieder (?:da|für sie|erreichbar);réessayer plus tard"
    ";de retour;más tarde;volveremos;mais tarde;più tardi;попробуйте позже;скоро верн"
    ";しばらく;ご迷惑;稍后;稍後;잠시 후"
)

KINDS = (
    Kind(
        Code.CHALLENGE,
        headline="just a moment;one moment;one more step;attention required;checking your browser"
        ";(?:\\w+ )?security (?:verification|check\\w*);(?:human|bot) (?:verification|check\\w*)"
        ";(?:client|browser) challenge;are you (?:a )?(?:robot|human)"
        ";verify(?:ing)? (?:that )?you are (?:a )?human;access (?:to this page has been )?denied"
        ";you have been blocked;pardon our interruption;request (?:unsuccessful|rejected|blocked)"
        ";robot check;ddos guard;making sure you re not a bot;(?:nur )?einen moment(?: bitte)?"
        ";zugriff verweigert;un instant;accès refusé;un momento;acceso denegado;um momento"
        ";ci siamo quasi;even geduld;один момент;доступ запрещ.н;вы не робот;しばらくお待ちください"
        ";请稍候;請稍候;安全验证;잠시만 기다리십시오",
        tell="enable (?:javascript|js) and (?:cookies|disable)"
        ";checking if the site;(?:check|verify)ing your browser;part of this site couldn t load"
        ";verify(?:ing)? (?:that )?you are (?:a )?human;you (?:are|re) not a (?:ro)?bot;ray id"
        ";just a moment;security of your connection;unusual traffic;incident id;support id"
        ";complete the (?:security check|captcha);press (?:and )?hold;think you were a bot"
        ";you don t have permission to access;you have been blocked;javascript und cookies"
        ";ein mensch sind;javascript et les cookies;vous êtes (?:un )?humain"
        ";javascript y (?:las )?cookies;(?:eres|es) (?:un ser )?humano"
        ";javascript e (?:os |i )?cookie"
        ";javascript и (?:файлы )?cookie;вы человек;javascript ?[と和] ?cookie;人間であること"
        ";您是真人;사람인지 확인",
        unmistakable="just a moment;checking your browser;attention required;you are;are you",
    ),
    Kind(
        Code.LOGIN,
        headline="log ?(?:in|on)(?: to (?:your )?\\w+(?: account)?)?"
        ";sign ?(?:in|on)(?: to (?:your )?\\w+(?: account)?)?"
        ";members only"
        ";authentication required;welcome back;anmeld(?:en|ung);einloggen;connexion;se connecter"
        ";iniciar sesión;inicia sesión;iniciar sessão;entrar;accedi;inloggen;zaloguj się;войти;вход"
        ";ログイン;サインイン;登录;登入;로그인",
        tell="(?:log|sign) ?in to (?:continue|view this|see this|access this)"
        ";must be (?:logged|signed) in to (?:view|see|access) this"
        ";please (?:log|sign) ?in(?: again| first| below| to| with| using| or|$)"
        ";password\\s(?:remember me|(?:log|sign) ?in|forgot);bitte melden sie sich an"
        ";veuillez vous connecter;sesión para continuar;login para continuar"
        ";ログインしてください;请先?登录",
        bare=False,
    ),
    Kind(
        Code.NOT_FOUND,
        headline="not found;^(?:error |oops )?404\\b;(?:can t|cannot|could not|couldn t) be found"
        ";(?:doesn t|does not) exist;nothing (?:found|here);(?:can t|couldn t) find;^cannot get .*"
        ";no longer (?:available|exists);(?:seite )?(?:wurde )?nicht gefunden;introuvable"
        ";non trouvée;(?:página )?n(?:o|ão) encontrad[ao];(?:pagina )?non trovata"
        ";(?:pagina )?niet gevonden"
        ";nie znaleziono(?: strony)?;(?:страница )?не найден[ао];sayfa bulunamadı;الصفحة غير موجودة"
        ";(?:お探しの)?(?:ページ[がは])?見つかりません(?:でした)?"
        ";(?:页面|頁面|网页)?(?:未找到|找不到|不存在)(?:页面|頁面|网页)?"
        ";(?:페이지를 )?찾을 수 없습니다",
        tell="(?:page|what) (?:that )?you (?:are |re |were |have )?(?:look|request|tr[iy])"
        ";you (?:are|re|were) looking for (?:does|is|has|could|can)"
        ";requested (?:url|page);(?:this|that) page (?:does ?n|could ?n|can ?n?o?t|has|is no|may)"
        ";we (?:can ?n?o?t|could ?n ?o?t) (?:seem to )?find;\\bsorry\\b"
        ";nothing (?:was found|to see)"
        ";(?:back|go|return) (?:to )?(?:the |our )?home;page not found;try (?:a )?search"
        ";(?:gesuchte|angeforderte|diese) seite;\\bleider\\b;page (?:que vous|demandée);désolé"
        ";página que;página solicitada;lo sentimos;pagina (?:che|richiesta|die);запрашиваем"
        ";такой страницы;お探しのページ;您(?:访问|要找|请求|訪問)的;抱歉;요청하신 페이지",
        unmistakable="page;seite;p[aá]gina;stron;страниц;sayfa;الصفحة;ページ;页面;頁面;网页;페이지",
        address="\\b404(?: not found)?$",
    ),
    Kind(
        Code.SERVER_ERROR,
        headline="(?:internal )?server error;service (?:is )?(?:temporarily )?unavailable"
        ";bad gateway;gateway time ?out;too many requests;rate limit (?:exceeded|reached)"
        ";403 (?:forbidden|error);something went wrong;application error(?: a \\w+ side .*)?"
        ";error 5\\d\\d;http 5\\d\\d;web server is down;error establishing a database connection"
        ";an error (?:has )?occurred;(?:down for|under(?:going)?) (?:scheduled )?maintenance"
        ";(?:temporarily|briefly) unavailable(?: for .*)?"
        ";(?:ll|will) be (?:right )?back(?: soon| shortly)?"
        ";interner serverfehler;service indisponible;erreur interne du serveur"
        ";error interno del servidor;servicio no disponible;внутренняя ошибка сервера"
        ";サーバーエラー;服务器错误;メンテナンス中;维护中;維護中;점검 중",
        tell=f"{_OUTAGE};you don t have permission to access",
        unmistakable="down for;under;\\bback\\b;establishing;中$;중$",
    ),
    Kind(
        Code.MAINTENANCE,
        headline="(?:scheduled |en )?maintenance(?: mode| in progress| en cours)?;^error$"
        ";wartung(?:sarbeiten|smodus)?;(?:sitio )?(?:en )?mantenimiento;(?:em )?manutenção"
        ";(?:in )?manutenzione;onderhoud;технические работы;メンテナンス;系统维护",
        tell=_OUTAGE,
        bare=False,
    ),
)

# What a headline may hold besides its phrase.
_FILLER = (
    "oops ooops whoops uh oh sorry error erreur fehler erro errore ошибка http the this that our we"
    " re are is was currently please page site website product article post required"
)
FILLER = frozenset(_FILLER.split())

# In a headline that is none of the above: something has gone wrong, whatever it is.
TROUBLE = (
    "oops\\b;uh oh;\\bsorry\\b;^error\\b;\\berror$;^(?:40\\d|410|429|5[0-3]\\d)\\b;not found"
    ";unavailable;not available;forbidden;unauthori[sz]ed;\\bdenied;\\bblocked;\\bexpired;exceeded"
    ";suspended;\\bis down\\b;\\boffline$;captcha$;nicht gefunden;nicht verfügbar"
    ";introuvable;indisponible;no encontrad;no disponible;не найден;недоступ;見つかりません;不存在"
)

# In the text: it describes an error to a reader, and does not report one.
EXPLAINS = (
    "\\breturns\\b;is returned;responds with;\\bmeans\\b;indicates;occurs when;this status"
    ";(?:if|when) you (?:see|get|receive)\\b;bedeutet;signifie;significa;означает;を示し;表示请求"
)

# A line of a login form, where there is no markup to show the field.
LABELS = (
    "password;passwort;mot de passe;contraseña;senha;wachtwoord;hasło;пароль;パスワード;密码;密碼"
    ";비밀번호;continue with;sign in with;log in with"
)

# The whole of a line, on a page that a script has yet to fill.
_WAITING = (
    "loading,please wait,laden,lädt,wird geladen,chargement,cargando,carregando,caricamento"
    ",загрузка,読み込み中,加载中,正在加载,로딩"
)
PLACEHOLDER = "".join(rf"^{word}(?: \w+){{0,2}}$;" for word in _WAITING.split(",")) + (
    r"^.{0,80}(?:enable|turn on|activez?r?|activa|aktivieren sie|включите|启用) ?javascript.{0,80}$"
    r";^.{0,60}javascript ?(?:is (?:required|disabled)|must be|to (?:run|work)"
    r"|\w*a[ck]tivier|を有効).{0,80}$"
    r";^.{0,80}without javascript enabled.{0,80}$"
)
THIS_PAGE = r"this (?:app|(?:web)?site|page);^loading\W*$"
