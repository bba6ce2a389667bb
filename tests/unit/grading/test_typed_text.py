"""Typed submissions are recovered from the markup of rich text editors."""

import pytest

from tickwork.grading.submissions.model import SubmittedFile
from tickwork.grading.submissions.typed_text import attach_typed_html


def extract_text(html, has_heading=False):
    return attach_typed_html(SubmittedFile(("page.html",), "page.html"), html, has_heading).typed_text


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>a</p><p>b</p>", "a\nb\n"),
        ("<p>a<br>b<br /></p>\r\n<p>c</p>", "a\nb\nc\n"),
        ("a<br />\r\nb", "a\nb\n"),
        ("<p>a</p>\n<p>&nbsp;</p>\n<p><br></p><p>b</p>", "a\n\n\nb\n"),
        ("<p>&nbsp; &nbsp; r1- -&gt; a &amp;&amp; &quot;ü&quot;</p>", '    r1- -> a && "ü"\n'),
        ('<pre class="language-c"><code>a:\n\tb\n\n  c\n</code></pre><p>d</p>', "a:\n\tb\n\n  c\nd\n"),
        ("<pre>\n  a</pre>", "  a\n"),
        ("<div><div><span>add</span> <span>t0</span></div><div>b\u200b</div></div>", "add t0\nb\n"),
        ("<ol>\n<li>a</li>\n<li><p>b</p></li>\n</ol>", "a\nb\n"),
        ("<table><tr><td>a:</td><td>halt</td></tr></table>", "a:\thalt\n"),
        ("<html><head><title>x</title><style>p {}</style></head><body>a\nb<!-- c --></body>", "a\nb\n"),
        ("<h1>a</h1><p>b", "a\nb\n"),
    ],
)
def test_markup_becomes_the_typed_lines(html, expected):
    assert extract_text(html) == expected


def test_only_the_first_heading_is_the_platforms():
    assert extract_text("<h1>Sheet 1: Anna</h1>\n<div>\n  <h1>a</h1></div>", has_heading=True) == "a\n"
