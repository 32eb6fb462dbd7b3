"""Contact details and slurs. The texts are model-written, and their numbers are made up."""

import time

import pytest

from mtm.config import Config
from mtm.text.analyzer import Analyzer
from mtm.text.profile import LanguageProfile
from mtm.text.sensitive.contacts import mask_contacts
from mtm.text.sensitive.words import SLUR, mask_for_word

PHONES = """+34 612 345 678|+1 (202) 555-0143|+447911123456|(+49) 30 901820|0044 20 7946 0958|+44 (0)20 7946 0958
020 7946 0958|06 12 34 56 78|06.12.34.56.78|0171/2345678|0171 - 234 56 78|09171234567|(202) 555-0143|555-123-4567
202.555.0143|2025550143|202 555 0143|1-800-555-0199|612 345 678|612 34 56 78|612345678|333 123 4567|3331234567
(11) 91234-5678|11 91234-5678|8 (912) 345-67-89|89123456789|13812345678|138 1234 5678|090-1234-5678|98765 43210
55 1234 5678|5511912345678|912-2665|9123 4567|20 12 34 56|۰۹۱۲۳۴۵۶۷۸۹|٠٥٠١٢٣٤٥٦٧|０９０－１２３４－５６７８
+33\u00a06\u00a012\u00a034\u00a056\u00a078|202–555–0143|+7 912 345-67-89|0532 123 45 67|010-1234-5678
819 555-0153|74 43 83 28 38"""
ACCOUNTS = """DE89370400440532013000|DE89 3704 0044 0532 0130 00|gb29nwbk60161331926819|GB29 NWBK 6016 1331 9268 19
FR14 2004 1010 0505 0001 3M02 606|IT60 X054 2811 1010 0000 0123 456|NO93 8601 1117 947|ES91-2100-0418-4502-0005-1332
ES00 2100 0418 4502 0005 1332|4111 1111 1111 1111|4111-1111-1111-1112|5555555555554444|3782 822463 10005
2100 0418 45 0200051332|20-00-00 55779911|1BoatSLRHtKNngkdXEeobR76b53LETtpyT
0x52908400098527886E0F7030069857D2E4169EE7"""
EMAILS = """ana@example.org|ana.lópez+x@correo.example.es|иван@пример.рф|ANA_1@EXAMPLE.COM|ana[at]example[dot]org
ana (at) example.org|ana at gmail dot com|ana @ gmail.com|ana＠example.jp|ana@okaxis|o'neil@example.ie"""
HANDLES = r"""@ana|@Ana_Lopez99|@ana.bsky.social|@ana@mastodon.social|u/ana_l|/u/ana|u/ana\_l\_x|<@U02ABC>|@小明|＠ana
@иван|@50cent|@15551234567|@[12:34:Ana Lopez]"""
ORDINARY = """2024|1,250,000|1.250.000|1 250 000|146 745 098|189.640.657|12,34,56,789|$1,299.99|1.299,99 €|€ 612345678
612 345 678 €|25000000|Rp 1.500.000|2024-03-15|15/03/2024|03-15-2024|15.03.2024|05.03.24|5. 3. 2024|01 03 2024|20240315
2024-03-15 10:30:00|2024-03-15T10:30:00+01:00|01.03.2024-05.03.2024|2024-03-01 - 2024-03-05|09:00-17:00|0900-1700
08.30 - 17.30|1939-1945|2019 2020 2021|2023/2024|500-1000|10000-20000|3.14159265|0.00012345678|40.712776, -74.005974
+12.5%|+1 000 000|+1500000|-1234567|1234567|46754778|123456789|1700000123|192.168.10.254|ISBN 978-3-16-148410-0
1 2 3 4 5 6 7 8 9 10|4 8 15 16 23 42|10-12-14-16-18|6-4 3-6 7-6 6-2|covid19|MH17|A320|v10.2.3|r/science|amig@s|@5pm
@ home|10 @ $5|https://example.org/news/2025550143|https://example.org/0123456789|1234567890123456789|۱۴۰۲/۰۱/۱۵
100 200 300 400|24 36 51 52 56|48 50 52 54|650125000"""


def each(table):
    return table.replace("\n", "|").split("|")


@pytest.mark.parametrize(
    ("table", "mask"), [(PHONES, "[phone]"), (ACCOUNTS, "[account]"), (EMAILS, "[e-mail]"), (HANDLES, "[handle]")]
)
@pytest.mark.parametrize("frame", ["{}", "Help is here: {}, thanks", "see ({}) today", "on 15.03.2024 {} at 10:30"])
def test_contact_details_are_masked_whole(table, mask, frame):
    masked = {own: mask_contacts(frame.format(own)) for own in each(table)}
    assert {own: text for own, text in masked.items() if text != frame.format(mask)} == {}


@pytest.mark.parametrize("frame", ["{}", "It was {} in all.", "({})", "共{}人"])
def test_numbers_prices_and_dates_are_left_alone(frame):
    texts = [frame.format(own) for own in each(ORDINARY)]
    assert [text for text in texts if mask_contacts(text) != text] == []


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("电话13812345678请联系ana@example.cn谢谢", "电话[phone]请联系[e-mail]谢谢"),
        ("Tel. 4261468 or 4261469, room 12", "Tel. [phone] or [phone], room 12"),
        ("cuenta nº 123456789012", "cuenta nº [account]"),
        ("call 2012-2013 the worst", "call 2012-2013 the worst"),
        ("0789602019-078969502/3331234567", "[phone]-[phone]/[phone]"),
        ("202-555-0143/202-555-0144", "[phone]/[phone]"),
        ("Tel 612 345 678/612 345 679", "Tel [phone]/[phone]"),
        ("dial 1800811700, il mio numero è 393980031", "dial [phone], il mio numero è [phone]"),
        ("BE68 5390 0754 7034 THIS WEEK", "[account] THIS WEEK"),
        ("IBAN:DE89370400440532013000 50 €", "IBAN:[account] 50 €"),
        ("+34 612 345 678 50 €", "[phone] 50 €"),
        ("RT@ana: write to bob@gm…", "RT[handle]: write to [e-mail]…"),
        ("https://twitter.com/ana/status/1 t.me/ana_l", "https://twitter.com/[handle]/status/1 t.me/[handle]"),
        ("https://example.org/send?phone=5511912345678", "https://example.org/send?phone=[phone]"),
        ("ig: ana_l. Instagram: new filters", "ig: [handle]. Instagram: new filters"),
        ("<a>@<span>ana</span></a>", "<a>[handle]</span></a>"),
    ],
)
def test_what_stands_around_a_contact_detail(text, masked):
    assert mask_contacts(text) == masked


@pytest.mark.parametrize("unit", ["1", "1 ", "12-", "a", "a.", "@a", "a@", "DE89 ", "(1", "x.com/", "tel "])
def test_masking_takes_time_in_proportion(unit):
    def seconds(repeats):
        start = time.thread_time()
        mask_contacts(f"a@b.org 0123456789 {unit * repeats}")
        return time.thread_time() - start

    seconds(500)
    assert any(seconds(4000) < 24 * seconds(500) for _ in range(3))


def test_words_that_are_contact_details():
    masks = {"de89370400440532013000": "[account]", "tel612345678": "[phone]", "ventas5512345678": "[phone]"}
    masks |= {"@ana": "[handle]", "1boatslrhtknngkdxeeobr76b53lettpyt": "[account]"}
    masks |= dict.fromkeys(["covid19", "euro2024", "mh370", "boston20130415", "r/science", "new york", "24h"])
    assert {word: mask_for_word(word, "en") for word in masks} == masks


@pytest.mark.parametrize(
    "detail",
    ["GB29 NWBK 6016 1331 9268 19", "zorba [at] mailquux.org", "zorba at gmail dot com", "snap: maria.lopez92"],
)
def test_no_piece_of_a_contact_detail_is_modelled(detail):
    analyzer = Analyzer(Config().text, Config().language, LanguageProfile(("en",), True))
    text = f"Orphans {detail} appeal"
    [batch] = analyzer.analyse_batch(["", text], ["en", "en"])["words"][1:].to_pylist()
    for words in (batch, [word._asdict() for word in analyzer.analyse(text, "en").words]):
        assert {word["spelling"] for word in words if word["modelled"]} - {"snap"} == {"orphans", "appeal"}


def test_a_slur_is_one_in_its_own_language():
    slurs = "en:Faggots en:retard es:maricón es:nigga pt:traveco fr:bougnoules de:Kanaken it:negro ru:пидоры tr:İbne"
    slurs += " ar:شرموطة fa:جنده hi:कटुआ zh:黑鬼 zh:腦殘 ja:ガイジ ko:짱깨 id:bencong mul:kike"
    ordinary = "fr:retard es:negro pt:negra es:kike en:niger en:nigeria en:snigger en:spice en:retardant en:gay en:jew"
    ordinary += (
        " en:japan en:pakistan de:zigarette sv:slut ms:banci ru:жидкость ru:гомосексуализм zh:黑色 es:computadora"
    )
    for listed, mask in ((slurs, SLUR), (ordinary, None)):
        pairs = [own.split(":") for own in listed.split()]
        assert [word for lang, word in pairs if mask_for_word(word, lang) != mask] == []
    assert mask_for_word("dirty kike", "en") == SLUR
