"""Records to raw posts: pick each post's fields, by a platform's rules and by the columns that the user named."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from mtm.config.input import InputSettings
from mtm.read.files.input_file import InputFile
from mtm.read.formats.json_files import PIECE
from mtm.read.platforms import recognise
from mtm.read.platforms.base import Platform
from mtm.read.platforms.plain import PlainFields
from mtm.read.platforms.plain_blocks import raw_columns
from mtm.read.records.columns import DEFAULT_COLUMNS, named_columns, required_columns
from mtm.read.records.fields import column_names, find, fold_name
from mtm.read.records.posts import RawColumns, RawPost, RawPostRow
from mtm.read.records.values import excerpt_of
from mtm.read.records.wrappers import (
    CONTAINERS,
    Found,
    PostFinder,
    has_text,
    holds_key,
    is_empty_page,
    marks_of,
    with_replies,
)
from mtm.read.rows import BadRecord, Block, Record, Row


def _folder_columns(file: InputFile, settings: InputSettings) -> dict[str, str]:
    """A folder above the given path, or one that would give all its posts one id, counts only if the user names it."""
    named, own = column_names(required_columns(settings)), file.partition_values()
    values = file.partition_values(with_outer=True).items()
    return {key: value for key, value in values if fold_name(key) in named or (key in own and fold_name(key) != "id")}


class FieldMapper:
    """The posts of a file that `is_wrapped` lie inside its records, and those of one that `is_flat` never do."""

    def __init__(
        self,
        settings: InputSettings,
        platform: Platform | None,
        file: InputFile,
        is_wrapped: bool = False,
        is_flat: bool = False,
        most_items: int | None = None,
    ) -> None:
        self._settings, self._platform = settings, platform
        self._is_wrapped, self._is_flat = is_wrapped, is_flat
        self._recognise = partial(recognise, text_column=settings.text_column)
        self._partitions = _folder_columns(file, settings)
        self._named, self._text_column = named_columns(settings), settings.text_column or "text"
        self._has_extras = bool(settings.pair_column or settings.token_tags_column or settings.keep_columns)
        self._first_step = self._text_column.partition(".")[0]
        self._has_more = self._has_extras or "." in self._text_column
        self.plain = PlainFields(settings, file.partition_values(with_outer=True))
        self.finder = PostFinder(self._text_column, self._platform_of if platform else None, most_items)
        self.rows = 0
        self.losses: Counter[int | None] = Counter()  # the bad rows, by the records that each has lost

    def raw_posts(self, rows: Iterable[Row]) -> Iterator[RawPostRow]:
        for position, record in rows:
            self.rows += 1
            if not isinstance(record, dict):
                self.losses[record.lost] += 1
                yield position, record
                continue
            if self._partitions:
                record = self._partitions | record
            if self._platform is not None:
                found = self._of_platform(self._platform, record)
            else:
                raw = self.plain.raw_post(record)
                if self._is_flat or (
                    type(raw.text) is str and not (self.plain.shape.inner and self._holds_text(record))
                ):
                    yield position, self._completed(raw) if self._has_more else raw
                    continue
                found = self._of_plain(raw)
            for own in found:
                yield position, own

    def raw_columns(self, block: Block) -> RawColumns | None:
        """None if its rows must be taken one by one."""
        return raw_columns(block, self.plain, self._settings, self._partitions)

    def _holds_text(self, record: Record) -> bool:
        """Whether a post has another text inside it. This spares most posts the search for replies."""
        shape = self.plain.shape
        for key in shape.inner:
            if type(value := record[key]) in CONTAINERS and holds_key(value, shape.keys[0] or self._first_step):
                return True
        return False

    def _completed(self, raw: RawPost) -> RawPost:
        self.plain.along_the_path(raw)
        if self._has_extras:
            self._add_extras(raw)
        return raw

    def _of_plain(self, raw: RawPost) -> list[RawPost | BadRecord]:
        """For a record that lacks the text, or that has more inside it."""
        page = raw.record
        if has_text(page, self._text_column):
            post = Found([page])
            post.replies = self.finder.replies(post)
            if post.replies:
                return self._of_found(self.finder.without_wrapper(post))
        elif (found := self._posts_inside(page)) is not None:
            return self._of_found(found)
        return [self._completed(raw)]

    def _of_platform(self, usual: Platform, record: Record) -> list[RawPost | BadRecord]:
        platform = usual if usual.recognises(record) else self._recognise(record)
        found = None if platform or has_text(record, self._text_column) else self._posts_inside(record)
        if found is not None:
            return self._of_found(found)
        raw_posts = self._platform_raw_posts(platform or usual, record)
        if (record.get("replies") or record.get("comments")) and not (platform or usual).wraps(record):
            raw_posts += self._of_found(self.finder.replies(Found([record], is_known=True)))
        return raw_posts

    def _platform_of(self, record: Record) -> Platform | None:
        # Dumps joined end to end may change platform midway.
        return self._platform if self._platform and self._platform.recognises(record) else self._recognise(record)

    def _posts_inside(self, page: Record) -> list[Found] | None:
        """None for a record that is no page of posts, not even an empty one."""
        found = self.finder.posts(page, self._is_wrapped)
        if not self._is_wrapped and marks_of(page) and not any(post.marks for post in found):
            found = []
        return found if found or PIECE in page or (self._is_wrapped and is_empty_page(page)) else None

    def _of_found(self, found: list[Found]) -> list[RawPost | BadRecord]:
        raw_posts: list[RawPost | BadRecord] = []
        ids: dict[int, Any] = {}
        for post, outer in with_replies(found):
            record = self._partitions | post.objects[0] if self._partitions else post.objects[0]
            if self._platform and (post.is_known or self._settings.format == self._platform.name):
                platform = self._platform_of(record) or self._platform
                post.replies *= not platform.wraps(record)  # or they are read with it
                raw_posts += self._platform_raw_posts(platform, record)
                continue
            post.objects[0] = record
            raw = self.plain.wrapped_post(post)
            if "." in self._text_column:
                self.plain.along_the_path(raw)
            ids[id(post)] = raw.id
            if outer and post.is_reply and "parent" not in self._named:
                raw.parent = ids.get(id(outer))
            if self._has_extras:
                self._add_extras(raw, partial(self.plain.named_value, post))
            raw.around = post.around
            raw_posts.append(raw)
        return raw_posts

    def _platform_raw_posts(self, platform: Platform, record: Record) -> list[RawPost | BadRecord]:
        try:
            raw_posts = list(platform.raw_posts(record))
        except BadRecord as error:
            return [BadRecord(f"not a {platform.name} post: {error.reason}", excerpt_of(record))]
        for raw in raw_posts:
            if isinstance(raw, RawPost):
                raw.namespace = "" if self._named.get("id") else platform.namespace
                self._override(raw)
        return raw_posts

    def _override(self, raw: RawPost) -> None:
        for field in ("lang", "created_at", "conversation"):  # the user may have added what the dump lacks
            if getattr(raw, field) is None:
                setattr(raw, field, raw.record.get(DEFAULT_COLUMNS[field]))
        for field, column in self._named.items():
            setattr(raw, field, find(raw.record, column) if column else None)
        if self._has_extras:
            self._add_extras(raw)

    def _add_extras(self, raw: RawPost, value_of: Callable[[str], Any] | None = None) -> None:
        """The columns that are read only if they are named."""
        value_of, settings = value_of or partial(find, raw.record), self._settings
        raw.pair = value_of(settings.pair_column) if settings.pair_column else None
        raw.token_tags = value_of(settings.token_tags_column) if settings.token_tags_column else None
        raw.kept = list(map(value_of, settings.keep_columns))
