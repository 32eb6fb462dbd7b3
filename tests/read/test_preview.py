import json
import os
import subprocess
import sys

import pytest

from mtm.cli.preview import preview
from mtm.config.input import InputSettings
from mtm.config.text import LanguageSettings, TextSettings
from mtm.errors import UserError
from mtm.text.analyzer import Analyzer
from mtm.text.profile import LanguageProfile


@pytest.fixture
def shown(capsys):
    def analyzer():
        return Analyzer(TextSettings(), LanguageSettings(), LanguageProfile())

    def shown(*inputs, everything=True):
        preview(inputs, InputSettings(), analyzer, everything)
        out, errors = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()], errors.splitlines()

    return shown


def test_a_post_with_its_words(shown, write):
    post = {"id": "1", "lang": "en", "created_at": "2024-01-25T18:30:00Z", "conversation_id": "c"}
    post["text"] = "The\u2028Storms"
    word = {"text": "storms", "stem": "storm", "lang": "en", "start": 4, "end": 10}
    assert shown(write([post])) == ([post | {"tokens": [word]}], [])


def test_empty_and_repeated_posts_are_shown_with_made_ids(shown, write, read_path):
    path = write([{"text": "", "lang": "en"}] * 25)
    content_hash = read_path(path)[0][0].content_hash
    assert [post["id"] for post in shown(path)[0]] == [f"{content_hash}-{n}" for n in range(1, 26)]
    assert len(shown(path, everything=False)[0]) == 20


def test_it_fails_only_when_nothing_can_be_read(shown, write):
    no_text, cut = write("id,body\n1,rain\n", "a"), write('{"text": "ra', "b")
    posts, errors = shown(no_text, cut, write("text,lang\nrain,en\n", "c"))
    assert len(posts) == 1
    assert "--text-column" in errors[0] and errors[1].startswith(f"rejected {cut}:1: not valid JSON")
    for path, message in [(no_text, "--text-column"), (cut, "not valid JSON"), (write("", "d"), "no post records")]:
        with pytest.raises(UserError, match=message):
            shown(path)


def test_output_is_utf8_in_any_locale_and_needs_no_spark(write):
    program = """if True:
        import sys
        from mtm.cli.preview import InputSettings, preview
        from mtm.text.analyzer import Analyzer, LanguageProfile, LanguageSettings, TextSettings
        analyzer = Analyzer(TextSettings(), LanguageSettings(), LanguageProfile())
        preview(sys.argv[1:], InputSettings(), lambda: analyzer, True)
        assert "pyspark" not in sys.modules
    """
    command = [sys.executable, "-c", program, write("text,lang\nel niño,es\n")]
    result = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True)
    assert '"el niño"'.encode() in result.stdout
