"""Markup that belongs to one site generator, library or vendor, and is no part of HTML itself."""

import re

# Code listings
DOXYGEN_LISTING = "div.fragment:has(> div.line)"
DOXYGEN_TOOLTIP = ".ttc"
GITHUB_CODE_LINE = "td.blob-code"
NUMBERED_LISTING = "table[class*=highlight], table.lntable"  # Pygments, Hugo
LANGUAGE_CLASS = re.compile(  # Prism, Sphinx, GitHub, SyntaxHighlighter, Pandoc, Org, highlight.js
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode |src-"
    r"|hljs (?=\w+$))([\w+#-]{1,30})",
    re.ASCII,
)
# Testing for part of the attribute first spares most elements the slower test for each class.
PERMALINK_OR_LINE_NUMBER = (  # Sphinx, Pygments, Prism, Hugo, highlight.js, Jekyll, GitHub
    "[class*=lin]:is(.headerlink, .linenos, .lineno, .linenumber, .line-number,"
    " .line-numbers-rows), [class*=ln]:is(.ln, .lnt, .hljs-ln-numbers),"
    " td:is(.gutter, .rouge-gutter, .blob-num)"
)
UNSELECTABLE = "span[style*=user-select]"  # Hugo's line numbers, when its styles are inline
CODE_TOOLBAR = (  # copy buttons, Prism's toolbar, VitePress's name of the language
    "[class*=copy]:is(.copybtn, .copy-button, .copy-btn, a.copy),"
    " .code-toolbar > div.toolbar, [class*=language-] > span[class=lang]"
)
ICON_CLASS = re.compile(r"icon|material-symbols|copy|katex-html|^(?:toolbar|lang)$")

# Layout
TEXINFO_MENU = "ul.menu, table.menu"
DOCBOOK_SECTION = ".section, .chapter"
DOCBOOK_TITLE = ".title"
TABS = "[role=tablist], [role=tab], .nav-tabs"  # the last is Bootstrap's
SCREEN_READER_TEXT = "span:is(.sr-only, .visually-hidden, .screen-reader-text)"

# Pages without content
CHALLENGE_SCRIPT = re.compile(  # Cloudflare, PerimeterX, DataDome, Imperva, AWS WAF
    r"_cf_chl_opt|_pxCaptcha|px-captcha|captcha-delivery|_Incapsula_Resource\?CWU|awswaf"
)
APP_ROOTS = ("div:is(#root, #app, #__next, #__nuxt, #___gatsby, #svelte, [ng-app])", "app-root")
