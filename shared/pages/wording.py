"""How stand-ins for a page are worded, in the major languages.

The patterns apply to lower-case words with one space between them and no punctuation.
"""

from dataclasses import dataclass

_NEVER = "(?!)"


@dataclass(frozen=True)
class Kind:
    code: str
    name: str
    headline: str  # the whole of a title or heading
    tell: str  # in the text: said to a visitor, not about the subject
    unmistakable: str = _NEVER  # in a headline: then a page's brevity is the second sign
    labels: str = ""  # what a page with no sentence must say, if its headline suits a real one


_OUTAGE = (
    "try again (?:later|in a|shortly|soon)|(?:ll|will|should) be back|check back"
    "|the server encountered|temporarily unable to|ray id|(?:for|the|any) inconvenience"
    "|(?:we are|we re|site is|is currently) (?:currently )?(?:down|perform|under|doing)"
    "|später (?:erneut|noch|wieder)|wieder (?:da|für sie|erreichbar)|réessayer plus tard"
    "|de retour|más tarde|volveremos|mais tarde|più tardi|попробуйте позже|скоро верн"
    "|しばらく|ご迷惑|稍后|稍後|잠시 후"
)

NOT_FOUND = Kind(
    "error_page",
    'a "not found" page',
    headline="not found|^(?:error |oops )?404\\b|(?:can t|cannot|could not|couldn t) be found"
    "|(?:doesn t|does not) exist|nothing (?:found|here)|(?:can t|couldn t) find"
    "|(?:seite )?(?:wurde )?nicht gefunden|introuvable|non trouvée"
    "|(?:página )?n(?:o|ão) encontrad[ao]|(?:pagina )?(?:non trovata|niet gevonden)"
    "|nie znaleziono(?: strony)?|(?:страница )?не найден[ао]|sayfa bulunamadı|الصفحة غير موجودة"
    "|(?:お探しの)?(?:ページ[がは])?見つかりません(?:でした)?"
    "|(?:页面|頁面|网页)?(?:未找到|找不到|不存在)(?:页面|頁面|网页)?"
    "|(?:페이지를 )?찾을 수 없습니다",
    tell="(?:page|what) (?:that )?you (?:are |re |were |have )?(?:look|request|tr[iy])"
    "|requested (?:url|page)|(?:this|that) page (?:does ?n|could ?n|can ?n?o?t|has|is no|may)"
    "|we (?:can ?n?o?t|could ?n ?o?t) (?:seem to )?find|\\bsorry\\b|nothing was found"
    "|(?:back|go|return) (?:to )?(?:the |our )?home|page not found|try (?:a )?search"
    "|(?:gesuchte|angeforderte|diese) seite|\\bleider\\b|page (?:que vous|demandée)|désolé"
    "|página que|página solicitada|lo sentimos|pagina (?:che|richiesta|die)|запрашиваем"
    "|такой страницы|お探しのページ|您(?:访问|要找|请求|訪問)的|抱歉|요청하신 페이지",
    unmistakable="page|seite|p[aá]gina|stron|страниц|sayfa|الصفحة|ページ|页面|頁面|网页|페이지",
)

KINDS = (
    Kind(
        "challenge",
        "a bot check",
        headline="just a moment|one moment|one more step|attention required|checking your browser"
        "|(?:human|security|bot) (?:verification|check\\w*)|are you (?:a )?(?:robot|human)"
        "|verify(?:ing)? (?:that )?you are (?:a )?human|access (?:to this page has been )?denied"
        "|you have been blocked|pardon our interruption|request (?:unsuccessful|rejected|blocked)"
        "|robot check|ddos guard|making sure you re not a bot|(?:nur )?einen moment(?: bitte)?"
        "|zugriff verweigert|un instant|accès refusé|un momento|acceso denegado|um momento"
        "|ci siamo quasi|even geduld|один момент|доступ запрещ.н|вы не робот|しばらくお待ちください"
        "|请稍候|請稍候|安全验证|잠시만 기다리십시오",
        tell="enable (?:javascript|js) and (?:cookies|disable)"
        "|checking (?:if the site|your browser)"
        "|verify(?:ing)? (?:that )?you are (?:a )?human|you (?:are|re) not a (?:ro)?bot|ray id"
        "|just a moment|security of your connection|unusual traffic|incident id|support id"
        "|complete the (?:security check|captcha)|press (?:and )?hold|think you were a bot"
        "|you don t have permission to access|you have been blocked|javascript und cookies"
        "|ein mensch sind|javascript et les cookies|vous êtes (?:un )?humain"
        "|javascript y (?:las )?cookies|(?:eres|es) (?:un ser )?humano"
        "|javascript e (?:os |i )?cookie"
        "|javascript и (?:файлы )?cookie|вы человек|javascript ?[と和] ?cookie|人間であること"
        "|您是真人|사람인지 확인",
        unmistakable="just a moment|checking your browser|attention required|you are|are you",
    ),
    Kind(
        "login",
        "a login form",
        headline="(?:log|sign) ?(?:in|on)(?: to (?:continue|(?:your )?\\w+(?: account)?))?"
        "|authentication required|welcome back|anmeld(?:en|ung)|einloggen|connexion|se connecter"
        "|iniciar sesión|inicia sesión|iniciar sessão|entrar|accedi|inloggen|zaloguj się|войти|вход"
        "|ログイン|サインイン|登录|登入|로그인",
        tell="(?:log|sign) ?in to (?:continue|view this|see this|access this)"
        "|must be (?:logged|signed) in to (?:view|see|access) this|please (?:log|sign) ?in"
        "|password (?:remember me|(?:log|sign) ?in|forgot)|bitte melden sie sich an"
        "|veuillez vous connecter|sesión para continuar|login para continuar"
        "|ログインしてください|请先?登录",
        labels="password|passwort|mot de passe|contraseña|senha|wachtwoord|hasło|пароль"
        "|パスワード|密码|密碼|비밀번호|(?:continue|sign in|log in) with",
    ),
    NOT_FOUND,
    Kind(
        "error_page",
        "a server error",
        headline="(?:internal )?server error|service (?:is )?(?:temporarily )?unavailable"
        "|bad gateway|gateway time ?out|too many requests|403 forbidden|something went wrong"
        "|application error"
        "|(?:error|http) 5\\d\\d|web server is down|error establishing a database connection"
        "|an error (?:has )?occurred|(?:down for|under(?:going)?) (?:scheduled )?maintenance"
        "|temporarily unavailable|(?:ll|will) be (?:right )?back(?: soon| shortly)?"
        "|interner serverfehler|service indisponible|erreur interne du serveur"
        "|error interno del servidor|servicio no disponible|внутренняя ошибка сервера"
        "|サーバーエラー|服务器错误|メンテナンス中|维护中|維護中|점검 중",
        tell=_OUTAGE,
        unmistakable="down for|under|\\bback\\b|establishing|[中중]$",
    ),
    Kind(
        "error_page",
        "a maintenance notice",
        headline="(?:scheduled |en )?maintenance(?: mode| in progress| en cours)?|^error$"
        "|wartung\\w*|(?:sitio )?(?:en )?mantenimiento|(?:em )?manutenção|(?:in )?manutenzione"
        "|onderhoud|технические работы|メンテナンス|系统维护",
        tell=_OUTAGE,
        labels=_NEVER,
    ),
)

# The whole of a line, on a page that a script has yet to fill.
PLACEHOLDER = (
    r"(?:loading|please wait|laden|lädt|wird geladen|chargement|cargando|carregando|caricamento"
    r"|загрузка|読み込み中|加载中|正在加载|로딩)(?: \w+){0,2}"
    r"|.{0,80}(?:enable|turn on|activez?r?|activa|aktivieren sie|включите|启用) ?javascript.{0,80}"
    r"|.{0,60}javascript ?(?:is (?:required|disabled)|must be|to (?:run|work)"
    r"|\w*a[ck]tivier|を有効).{0,80}"
    r"|.{0,80}without javascript enabled.{0,80}"
)
THIS_PAGE = r"this (?:app|(?:web)?site|page)|^loading\W*$"
