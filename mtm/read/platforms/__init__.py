"""Readers of the platforms' own formats. To add one, write a module with a `Platform` and list it here."""

from mtm.read.platforms import bluesky, mastodon, reddit, telegram, twitter_v1, twitter_v2, weibo
from mtm.read.platforms.base import Platform
from mtm.read.records import Record

PLATFORMS = {
    module.PLATFORM.name: module.PLATFORM
    for module in (twitter_v1, twitter_v2, reddit, mastodon, bluesky, telegram, weibo)
}


def recognise(record: Record) -> Platform | None:
    return next((platform for platform in PLATFORMS.values() if platform.recognises(record)), None)
