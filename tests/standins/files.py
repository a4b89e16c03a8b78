"""Small PDF and office files, written by hand so that tests need no program to make them."""

import io
import zipfile

from tests.standins.website import Reply

PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"
_XML = "http://schemas.openxmlformats.org"
_RELATION = f"{_XML}/officeDocument/2006/relationships"


def text_page(*lines):
    shown = "".join(f"({line}) Tj T* " for line in lines)
    return f"BT /F 11 Tf 14 TL 72 720 Td {shown}ET"


def pdf(*pages, title="", locked=False):
    """Each page is a sentence, or drawing commands such as `PICTURE`."""
    streams = [page if page.endswith((" Q", " ET")) else text_page(page) for page in pages]
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]{font}>>",
        f"<</Title({title})>>",
    ]
    for stream in streams:
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>" * locked
    trailer = f"<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R{lock}>>"
    end = f"xref\n0 {len(objects) + 1}\n{table}trailer\n{trailer}\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + end).encode()


def archive(parts):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as out:
        for name, content in parts.items():
            out.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def _relations(*targets):
    items = "".join(
        f'<Relationship Id="r{number}" Type="{_RELATION}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets)
    )
    return f'<Relationships xmlns="{_XML}/package/2006/relationships">{items}</Relationships>'


def _office(main, parts):
    types = f'<Types xmlns="{_XML}/package/2006/content-types"/>'
    start = {"[Content_Types].xml": types, "_rels/.rels": _relations(("officeDocument", main))}
    return archive(start | parts)


def docx(text, comment="A private remark"):
    """The comment is also there as hidden text, in two ways, and as a tracked deletion."""
    space = f'xmlns:w="{_XML}/wordprocessingml/2006/main"'
    paragraph = '<w:p><w:r><w:t>{}</w:t></w:r><w:r><w:commentReference w:id="0"/></w:r></w:p>'
    unseen = "".join(
        f"<w:r><w:rPr>{look}</w:rPr><w:t>{comment}</w:t></w:r>"
        for look in ("<w:vanish/>", '<w:rStyle w:val="Unseen"/>')
    )
    unseen += f"<w:del><w:r><w:delText>{comment}</w:delText></w:r></w:del>"
    body = f"<w:body>{paragraph.format(text)}<w:p>{unseen}</w:p></w:body>"
    style = '<w:style w:styleId="Unseen"><w:rPr><w:vanish/></w:rPr></w:style>'
    remark = f'<w:comment w:id="0">{paragraph.format(comment)}</w:comment>'
    parts = {
        "word/document.xml": f"<w:document {space}>{body}</w:document>",
        "word/_rels/document.xml.rels": _relations(("comments", "comments.xml")),
        "word/styles.xml": f"<w:styles {space}>{style}</w:styles>",
        "word/comments.xml": f"<w:comments {space}>{remark}</w:comments>",
    }
    return _office("word/document.xml", parts)


def pptx(text, notes="A private remark"):
    """The second slide is hidden, as is a shape on the first. Both say what the notes do."""
    spaces = (
        f'xmlns:p="{_XML}/presentationml/2006/main" xmlns:a="{_XML}/drawingml/2006/main" '
        f'xmlns:r="{_RELATION}"'
    )
    shapes = (
        '<p:cSld><p:spTree><p:sp><p:nvSpPr><p:nvPr><p:ph type="body"/></p:nvPr></p:nvSpPr>'
        "<p:txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld>"
    )
    unseen = (
        '<p:sp><p:nvSpPr><p:cNvPr id="9" hidden="1"/></p:nvSpPr>'
        f"<p:txBody><a:p><a:r><a:t>{notes}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree>"
    )
    first = shapes.format(text).replace("</p:spTree>", unseen)
    slides = '<p:sldIdLst><p:sldId id="1" r:id="r0"/><p:sldId id="2" r:id="r1"/></p:sldIdLst>'
    parts = {
        "ppt/presentation.xml": f"<p:presentation {spaces}>{slides}</p:presentation>",
        "ppt/_rels/presentation.xml.rels": _relations(
            ("slide", "slides/1.xml"), ("slide", "slides/2.xml")
        ),
        "ppt/slides/1.xml": f"<p:sld {spaces}>{first}</p:sld>",
        "ppt/slides/2.xml": f'<p:sld show="0" {spaces}>{shapes.format(notes)}</p:sld>',
        "ppt/slides/_rels/1.xml.rels": _relations(("notesSlide", "../notesSlides/1.xml")),
        "ppt/notesSlides/1.xml": f"<p:notes {spaces}>{shapes.format(notes)}</p:notes>",
    }
    return _office("ppt/presentation.xml", parts)


def xlsx(text, hidden="A private remark"):
    spaces = f'xmlns="{_XML}/spreadsheetml/2006/main" xmlns:r="{_RELATION}"'
    cell = '<row r="1"><c r="A1" t="inlineStr"><is><t>{}</t></is></c></row>'
    sheet = f"<worksheet {spaces}><sheetData>{cell}</sheetData></worksheet>"
    sheets = (
        '<sheet name="One" sheetId="1" r:id="r0"/>'
        '<sheet name="Two" sheetId="2" state="hidden" r:id="r1"/>'
    )
    parts = {
        "xl/workbook.xml": f"<workbook {spaces}><sheets>{sheets}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _relations(("worksheet", "1.xml"), ("worksheet", "2.xml")),
        "xl/1.xml": sheet.format(text),
        "xl/2.xml": sheet.format(hidden),
    }
    return _office("xl/workbook.xml", parts)


def _open_document(kind, body, styles=""):
    names = ("office", "text", "table", "style", "presentation")
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in [*zip(names, names, strict=True), ("draw", "drawing")]
    )
    content = (
        f"<office:document-content {spaces}>"
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
        "</office:document-content>"
    )
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    return archive({"mimetype": media_type, "content.xml": content})


def odt(text, comment="A private remark"):
    remark = f"<office:annotation><text:p>{comment}</text:p></office:annotation>"
    remark += f'<text:span text:style-name="Unseen">{comment}</text:span>'
    section = f'<text:section text:display="none"><text:p>{comment}</text:p></text:section>'
    style = (
        '<style:style style:name="Unseen" style:family="text">'
        '<style:text-properties text:display="none"/></style:style>'
    )
    return _open_document("text", f"<text:p>{text[:4]}{remark}{text[4:]}</text:p>{section}", style)


def odp(text, notes="A private remark"):
    box = "<draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>"
    spoken = f"<presentation:notes>{box.format(notes)}</presentation:notes>"
    return _open_document("presentation", f"<draw:page>{box.format(text)}{spoken}</draw:page>")


def ods(text, hidden="A private remark"):
    sheet = (
        '<table:table table:name="{0}" table:style-name="{0}">'
        '<table:table-column table:visibility="collapse"/><table:table-column/><table:table-row>'
        f"<table:table-cell><text:p>{hidden}</text:p></table:table-cell>"
        "<table:table-cell><text:p>{1}</text:p></table:table-cell></table:table-row></table:table>"
    )
    style = (
        '<style:style style:name="Two" style:family="table">'
        '<style:table-properties table:display="false"/></style:style>'
    )
    sheets = sheet.format("One", text) + sheet.format("Two", hidden)
    return _open_document("spreadsheet", sheets, style)


def served(body, media_type="application/octet-stream", **headers):
    """A function for `Website.pages` that answers conditional requests, and counts its 304s."""
    etag = f'"{hash(body)}"'

    def answer(request):
        if request.headers.get("If-None-Match") == etag:
            answer.not_modified += 1
            return Reply("", 304)
        return Reply(body, headers={"Content-Type": media_type, "ETag": etag, **headers})

    answer.not_modified = 0
    return answer
