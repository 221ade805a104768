import random

from playwright.sync_api import expect

DOCUMENT = """\
# Title

A **bold** claim, a [late link][end] and `code`.

Underlined
----------

3. three
4. four
   - nested
   - [x] done

5. five

   ```sh
   echo nested
   ```

| Left | Right |
|:--|--:|
| a<br>b | 1 |
| c | 2 |

> quoted
> twice

```
  plain

fence
```

- same
- same

same

same
"""
DOCUMENT += "\n" + "A *long* one, " * 30 + "**with `code` " * 2 + "closed late**.\n"
DEFINITION = "\n[end]: https://example.org/end"
HOSTILE = """\
<script>window.ran = true</script>

<img src=x onerror="window.ran = true"> <pre><b onclick=alert(1) <i>text

[script](javascript:window.ran=true) [data](data:text/html,x) [local](/ticket)
![cat](https://example.org/cat.png?secret) ![<u>](x"onerror="window.ran=true)

```"><img src=x>
</code></pre><iframe></iframe>
```
"""
DRAW = """async ([text, ends]) => {
    const reply = document.createElement("anyy-markdown");
    reply.streaming = ends.length > 0;
    for (const end of ends) reply.text = text.slice(0, end);
    reply.text = text;
    reply.streaming = false;
    await null;
    return reply.innerHTML.replace(/>\\n+</g, "><");
}"""


def test_a_reply_looks_the_same_however_it_was_cut_into_pieces(tab, session):
    session.exchange("whole", DOCUMENT + DEFINITION)
    expect(tab.replies.get_by_role("link")).to_have_attribute("href", "https://example.org/end")
    expect(tab.replies.get_by_role("cell", name="2")).to_have_attribute("align", "right")
    expect(tab.replies.locator("ol")).to_have_attribute("start", "3")

    for text in (DOCUMENT, DOCUMENT.replace("\n", "\r\n"), DOCUMENT + DEFINITION):
        at_once = tab.page.evaluate(DRAW, [text, []])
        for pieces in (len(text), 60, 8):
            ends = sorted(random.Random(1).sample(range(len(text)), pieces))
            assert tab.page.evaluate(DRAW, [text, ends]) == at_once


def test_streamed_code_is_coloured_and_copied_exactly(tab, session, model):
    code = 'text = """\n' + "inside <a> string\n" * 60 + '"""\nimport os'
    session.submit("write")
    call = model.next().say(f"```python\n{code[:500]}")
    expect(tab.replies.locator(".hljs-string")).to_be_visible()
    call.reply(f"{code[500:]}\n```")

    expect(tab.replies.locator(".hljs-keyword")).to_have_text(["import"])
    expect(tab.replies.locator(".hljs-string")).to_have_count(2)
    assert tab.replies.locator("code").text_content() == f"{code}\n"
    tab.button("Copy code").click()
    assert tab.page.evaluate("navigator.clipboard.readText()") == code


def test_no_text_becomes_live_html_and_no_image_is_fetched(tab, session, model):
    asked = []
    tab.page.on("request", lambda request: asked.append(request.url))
    session.submit(HOSTILE)
    call = model.next().delta(reasoning_content=HOSTILE).say(HOSTILE)
    call.use_all(("read", {"path": HOSTILE}), ("ask_user", {"question": HOSTILE}))
    for summary in range(2):
        tab.log.locator("summary").nth(summary).click()
    expect(tab.log.locator("details[open]")).to_have_count(2)

    main = tab.page.get_by_role("main")
    expect(tab.replies).to_contain_text(["<script>window.ran = true</script>"])
    expect(main.locator("script, img, iframe, b, i, u")).to_have_count(0)
    expect(main.locator("a[href]")).to_have_text(["Image: cat"] * 2)
    assert tab.page.evaluate("window.ran") is None
    assert [url for url in asked if "/assets/" not in url] == []


def test_a_list_runs_in_the_direction_of_its_text(tab, session):
    session.exchange("lists", "1. one\n\nand\n\n1. واحد")
    expect(tab.replies.locator("ol").first).to_have_css("direction", "ltr")
    expect(tab.replies.locator("ol").last).to_have_css("direction", "rtl")


def test_text_that_is_too_deep_to_parse_is_shown_plain(tab, session):
    session.exchange("nest", ">" * 20_000 + " bottom")
    expect(tab.replies).to_contain_text(["bottom"])
