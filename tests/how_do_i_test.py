"""Checks that the code on the "How do I" page is the code of the samples that it names."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = (ROOT / "docs" / "how-do-i.md").read_text(encoding="utf-8")
SNIPPET = re.compile(
    r"^From \[`(.+?)`\]\(\.\./\1\):\n\n```cpp\n(.*?)^```", re.DOTALL | re.MULTILINE
)


def unindented(code: str) -> str:
    """The same lines with no indentation, each between two line breaks."""
    return "\n" + "".join(line.strip() + "\n" for line in code.splitlines())


class HowDoITest(unittest.TestCase):
    """A snippet may skip parts of its sample, but only at blank lines."""

    def test_each_snippet_is_in_its_sample(self) -> None:
        for path, code in SNIPPET.findall(PAGE):
            sample = unindented((ROOT / path).read_text(encoding="utf-8"))
            for paragraph in code.split("\n\n"):
                with self.subTest(path=path):
                    found = unindented(paragraph) in sample
                    self.assertTrue(found, f"{path} does not have this code:\n{paragraph}")

    def test_each_snippet_names_a_sample(self) -> None:
        self.assertEqual(len(SNIPPET.findall(PAGE)), PAGE.count("```cpp"))

    def test_each_answer_is_on_the_page(self) -> None:
        answers = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("samples/how_to/*.cu")}
        self.assertTrue(answers)
        self.assertLessEqual(answers, {path for path, _ in SNIPPET.findall(PAGE)})


if __name__ == "__main__":
    unittest.main()
