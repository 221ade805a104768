"""Fills a profile with generated history, written by the code that writes real turns.

long_session_id = big_profile.fill(paths, sessions=1, entries=100_000, longest=100_000)
"""

import random
import time
from contextlib import closing
from itertools import accumulate

from anyy.conversation.conversation import Conversation
from anyy.conversation.entries import Compaction, Entry, Setting, ToolCall, Usage
from anyy.conversation.ids import Ids
from anyy.conversation.queues import Input
from anyy.conversation.replies import Reply
from anyy.conversation.state import SessionState
from anyy.profile.paths import ProfilePaths
from anyy.store import changes, database, search_index, tree
from anyy.store.objects import Objects

MODEL = "scripted/m"
TURNS_BETWEEN_COMPACTIONS = 100
SECONDS_PER_STEP = 10
CORPUS_WORDS = 400_000

COMMON_ENGLISH = """the of and to a in is that it for you with on this be as are not can or have
    from will file if by your we an at but use which when there about what should more time"""
COMMON_GERMAN = "der die und in den von zu das mit sich des auf für ist nicht Größe über Straße"
ONSETS = "b bl br c ch cl cr d dr f fl g gr h j k l m n p pl pr qu r s sh sp st t th tr v w y z"
VOWELS = "a e i o u a e i o ea ou ai io ee"
CODAS = ["", "", "", "", *"n r s t l m d ng nt st ck x".split()]  # noqa: SIM905


class Writer:
    """Prose in four scripts, and tool output. Word frequencies follow Zipf's law."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        onsets, vowels = ONSETS.split(), VOWELS.split()
        latin = [onset + vowel + coda for onset in onsets for vowel in vowels for coda in CODAS]
        umlauts = [onset + vowel + "ß" for onset in onsets for vowel in "äöü"]
        japanese = _characters(0x4E00, 2_000) + _characters(0x3042, 80) * 20
        self.vocabulary = {
            "english": COMMON_ENGLISH.split() + self._words(latin, 50_000, 3),
            "german": COMMON_GERMAN.split() + self._words(latin + umlauts * 5, 20_000, 4),
            "japanese": ["東京", *self._words(japanese, 20_000, 3)],
            "korean": ["서울에서", *self._words(_characters(0xAC00, 1_200, step=7), 20_000, 4)],
        }
        self.corpus = {language: self._prose(language) for language in self.vocabulary}
        self.corpus["output"] = "\n".join(self._log_line() for _ in range(CORPUS_WORDS // 8))

    def language(self) -> str:
        return self.rng.choices(list(self.vocabulary), [80, 8, 6, 6])[0]

    def text(self, language: str, median_length: int) -> str:
        """Lengths are log-normal, so a few texts are tens of times the median."""
        corpus = self.corpus[language]
        start = self.rng.randrange(len(corpus) - 1_000)
        length = 8 + int(median_length * self.rng.lognormvariate(0, 0.9))
        return corpus[start : start + length].strip()

    def _words(self, syllables: list[str], count: int, most_syllables: int) -> list[str]:
        rng = self.rng
        return [
            "".join(rng.choices(syllables, k=rng.randint(1, most_syllables))) for _ in range(count)
        ]

    def _prose(self, language: str) -> str:
        words = self.vocabulary[language]
        weights = list(accumulate(1 / rank for rank in range(3, len(words) + 3)))
        gaps = ["", "。"] if language == "japanese" else [" ", ". ", ", ", ".\n\n", "\n- "]
        drawn = self.rng.choices(words, cum_weights=weights, k=CORPUS_WORDS)
        between = self.rng.choices(gaps, [100, 7, 6, 1, 1][: len(gaps)], k=CORPUS_WORDS)
        return "".join(map(str.__add__, drawn, between))

    def _log_line(self) -> str:
        folder, file, name = self.rng.choices(self.vocabulary["english"][:3_000], k=3)
        number = self.rng.getrandbits(32)
        return f"src/{folder}/{file}.py:{number % 900}: {name}({number:08x})"


class PastIds(Ids):
    def __init__(self, last_entry_id: int, start: float) -> None:
        super().__init__(last_entry_id)
        self.clock = start

    def now(self) -> float:
        return self.clock


def fill(
    paths: ProfilePaths, *, sessions: int, entries: int, longest: int, writer: Writer | None = None
) -> str:
    """Add about that many entries, all indexed. Returns the session with `longest` of them."""
    writer = writer or Writer(random.Random(0))
    shares = [writer.rng.expovariate(1) for _ in range(sessions - 1)]
    scale = (entries - longest) / (sum(shares) or 1)
    paths.create()
    with closing(database.open_writer(paths.database)) as db:
        db.pragma("synchronous", "off")
        ids = PastIds(tree.last_id(db), time.time() - entries * SECONDS_PER_STEP)
        for size in [*(int(share * scale) for share in shares), longest]:
            state = SessionState(ids.session(), "default", str(paths.workspace), Setting(MODEL))
            state.created_at = ids.now()
            conversation = Conversation(state, ids)
            _converse(conversation, writer, size)
            with db:
                changes.commit(db, state, conversation.take_change(), Objects(paths.objects))
        while batch := search_index.next_batch(db, tree.MAX_ID, characters=1_000_000):
            with db:
                search_index.add(db, batch)
    return state.id


def _converse(conversation: Conversation, writer: Writer, size: int) -> None:
    language, ids, turns = writer.language(), conversation.ids, 0
    while not turns or len(conversation.change.entries) < size:
        turns += 1
        ids.clock += SECONDS_PER_STEP
        if turns % TURNS_BETWEEN_COMPACTIONS == 0:
            notes = writer.text(language, 800)
            conversation.append(Entry("summary", notes, compaction=Compaction()))
        conversation.begin_execution()
        conversation.select([Input(ids.ordered(), writer.text(language, 60))], {})
        if writer.rng.random() < 0.25:
            call = ToolCall(f"call_{ids.ordered()}", "shell", '{"command": "make check"}')
            _reply(conversation, Reply(calls=(call,), usage=Usage(900, 20), model=MODEL))
            output = writer.text("output", 400)
            conversation.append(Entry("tool_result", output, call_id=call.id, tool=call.name))
        _reply(conversation, Reply(writer.text(language, 350), usage=Usage(900, 99), model=MODEL))
        conversation.end_execution("completed")


def _reply(conversation: Conversation, reply: Reply) -> None:
    conversation.spend(reply)
    conversation.add_reply(reply)


def _characters(first: int, count: int, step: int = 1) -> list[str]:
    return [chr(first + number * step) for number in range(count)]
