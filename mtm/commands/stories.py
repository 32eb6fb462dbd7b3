"""The steps of `train` that find the stories, and that write their tables once the posts are scored."""

from mtm.commands.corpus import Corpus
from mtm.commands.job import Job
from mtm.commands.keys import matching_of
from mtm.commands.result_tables import Fitted
from mtm.corpus.periods import Periods
from mtm.history.register import STORY, Subject
from mtm.history.stories import with_story_keys
from mtm.logs import log
from mtm.query.stories import with_topics
from mtm.storage.tables import write_part
from mtm.stories.describing import Describing
from mtm.stories.finding import FoundStories, find_stories
from mtm.summarise.typical import EXCERPT_CHARS


def stories_of(job: Job, corpus: Corpus) -> FoundStories:
    if not job.config.stories.find:
        return FoundStories.none()
    words = corpus.vocabulary, corpus.lexicon.translations.merged, corpus.lexicon.meanings
    found = job.once("stories", lambda: find_stories(job.engine, corpus.posts, *words))
    stories = found.warnings.count(None)
    log.info(f"stories: {stories:,}, and {len(found.warnings) - stories:,} more that have a warning")
    return found


def write_stories(job: Job, corpus: Corpus, found: FoundStories, fitted: Fitted) -> list[Subject]:
    """Returns the register's stories after tonight."""
    config, folder, past, vocabulary = job.config, fitted.folder, fitted.past.register, fitted.model.vocabulary
    periods = Periods.choose(corpus.posts.hours, config.trends.period)
    shown = config.tables.typical_posts, EXCERPT_CHARS * config.tables.text, config.label_language
    tables = Describing(corpus.posts, vocabulary.languages, periods, *shown).tables(job.engine, found, vocabulary)
    matching = matching_of(job, corpus, corpus.lexicon.translations.merged, past)
    stories, subjects = with_story_keys(matching, past.of_kind(STORY), tables["stories"], tables["story_words"])
    for name, table in (tables | {"stories": with_topics(job.engine, folder, stories)}).items():
        write_part(folder, name, 0, table)
    return subjects
