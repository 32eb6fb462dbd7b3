"""Telling phone, card and account numbers from the dates, prices and amounts that look like them.

A post does not say which country it is from, and a mistyped number is still somebody's. So the way a number is written
and the word before it count first, and the libraries' numbering plans and check digits decide the rest.
"""

import re
import unicodedata
from collections.abc import Iterator

import regex

PHONE, ACCOUNT = "phone", "account"
Found = tuple[int, int, str]  # start, end and kind

_FEWEST_DIGITS, _FEWEST_WITH_AREA, _MOST_PHONE_DIGITS, _FEWEST_IBAN_DIGITS = 7, 9, 15, 10
_CARD_DIGITS, _SHORTEST_IBAN = range(14, 17), 15
_MOST_GROUPS = 9
# Their numbers are often written with no zero before them. Those of the first few have eight digits.
_SHORT_PLANS = ("DK", "NO", "SG", "HK", "GT", "CR")
_REGIONS = (*_SHORT_PLANS, "US", "IN", "CN", "BR", "MX", "CO", "AR", "CL", "ES", "PT", "IT", "PL", "GR", "RU", "TR")

_NOT_PLAIN = regex.compile(r"[[\d\p{Zs}\p{Pd}\p{Cf}−＋（）．：]--[ -~]]", regex.VERSION1)
_MAY_HAVE_ONE = re.compile(rf"\d(?:(?:\D{{0,3}}+\d){{{_FEWEST_DIGITS - 1}}}|[A-Za-z0-9]{{25}})")
_IBAN = regex.compile(r"[A-Za-z]{2}[0-9]{2}(?:[ .-]?[A-Za-z0-9]){11,30}")
_LIKE_AN_IBAN = regex.compile(r"[A-Za-z]{2}[0-9]{2}(?: ?[A-Z]{4})?(?:[ -]?[A-Z]?[0-9]){10,30}+")
_WALLET = regex.compile(
    r"(?<![A-Za-z0-9/=_#-])(?:0x[0-9a-fA-F]{40}|bc1[a-z0-9]{25,60}|[13](?=[0-9]*+[A-Za-z])[A-Za-z1-9]{25,34})"
    r"(?![A-Za-z0-9])"
)
_WITH_SORT_CODE = regex.compile(r"(?<![0-9-])[0-9]{2}-[0-9]{2}-[0-9]{2},? [0-9]{8}(?![0-9])")  # it starts like a date
_YEAR, _DAY, _MONTH = "(?:1[5-9]|20)[0-9]{2}", "(?:[0-2]?[0-9]|3[01])", "(?:0?[1-9]|1[0-2])"
_CLOCK = "(?:[01]?[0-9]|2[0-4])[.:]?[0-5][0-9]"
# These are blanked first, so that a number beside one is judged alone.
_ORDINARY = regex.compile(
    rf"""(?<![0-9+]|[0-9][.,/-])(?:
        {_YEAR}(?P<mark>[./-]){_MONTH}(?P=mark){_DAY}(?:-{_DAY})?
        |(?:{_DAY}-)?{_DAY}(?P<mark>[./-]){_DAY}(?P=mark)(?:{_YEAR}|[0-9]{{2}})
        |{_DAY}\.\ ?{_MONTH}\.\ ?{_YEAR}
        |(?<![0-9]\ )(?:{_DAY}\ {_MONTH}\ {_YEAR}|{_YEAR}\ {_MONTH}\ {_DAY})(?!\ [0-9]++(?!:))
        |[0-9]{{1,2}}(?::[0-9]{{2}}){{1,2}}(?:\.[0-9]+)?
        |[0-9]{{1,3}}(?:,[0-9]{{2,3}}){{0,6}},[0-9]{{3}}(?:\.[0-9]+)?
        |97[89](?:-?[0-9]){{10}}                                             # ISBN
    )(?![0-9]|[./][0-9]|-[0-9]++(?![./:-]))""",
    regex.VERBOSE,
)
_RUN = regex.compile(
    r"(?:\((?=\+?[0-9 ]{1,7}\)))?(?:\+\ {0,2})?[0-9]++"
    r"(?:(?!(?<=[0-9]{3}[ -][0-9]{3,4})\ ?/)"  # a slash after a grouped number begins another
    r"(?:\ ?[./-]\ ?|\ ?\(|\)[ .-]?|\ {1,2})[0-9]++)*+"
)
_GROUP = regex.compile(r"(?:[^ /-]|(?<![0-9]{7})[/-](?![0-9]{9}))+")
_AND = regex.compile(r"(?:[ ,;/|&-]|\b(?:or|and|[yoeu]|ou|et)\b){1,6}")
_THOUSANDS = r"[1-9][0-9]{0,2}(?:(?:\.[0-9]{3})+|(?:\ [0-9]{3})+)"
_AMOUNT = rf"(?:{_THOUSANDS}|[1-9][0-9]{{0,3}}|[1-9][0-9]*00)"
_QUANTITY = regex.compile(
    rf"""(?![5-9][0-9]{{2}}\ [0-9]{{3}}\ (?!000)[0-9]{{3}}$){_THOUSANDS}   # but so Spain and Poland write phones
    |[0-9]{{1,6}}000|[0-9]+0000|(?![0-9]{{3}}\ [0-9]{{3}}-[0-9]{{4}}$){_AMOUNT}\ ?[/-]\ ?{_AMOUNT}
    |{_YEAR}(?:[ /-]+{_YEAR})+|{_CLOCK}\ ?-\ ?{_CLOCK}
    |\+?(?:{_THOUSANDS}|[0-9]+)\.[0-9]{{1,2}}|\+?(?:0|[1-9][0-9]{{0,2}})\.[0-9]+|\+[0-9 .]+000
    |[0-9]{{1,3}}\.[0-9]+(?:[ /-]+[0-9]{{1,3}}\.[0-9]+)+|[1-9][0-9]{{0,2}}(?:\.[0-9]{{1,3}}){{3}}""",
    regex.VERBOSE,
)
_CURRENCIES = r"usd|eur|euros?|gbp|php|inr|rs|rp|idr|bs|mxn|cop|brl|chf|dollars?|d[oó]lares|pesos|reais|руб\w{0,3}"
_PRICE_BEFORE = regex.compile(rf"(?i)(?<=(?:(?<![0-9]\ ?)\p{{Sc}}|\b(?<![0-9]\ )(?:{_CURRENCIES})\.?)\ ?)")
_PRICE_AFTER = regex.compile(rf"(?i)(?:,[0-9]{{1,2}})?\ ?(?:(?:\p{{Sc}}|(?:{_CURRENCIES})\b)(?!\ ?[0-9])|[%元円원])")
_BETWEEN = r"(?:[\s.:#=°º№-]|\b(?:me|us|at|on|al|au|n[oºr]?|number|is|es|è|é|n[uú]mero)\b|[号号码是为]){0,10}"
_CUES = {
    ACCOUNT: r"\b(?:acc(?:oun)?t|acc|a/c|iban|sort\ code|routing|card|cuenta|cta|clabe|cbu|tarjeta|conta|cartão|pix"
    r"|compte|rib|conto|konto\w{0,6}|kto|rekening|rek|сч[её]т|карт[аыу]|حساب|کارت)|账号|帳號|账户|卡号|口座|계좌",
    PHONE: r"\b(?:t[eé]l[eé]?[fp]\w{0,6}|t[eé]l|tlf|tfno|phone|cell?|celular|mobile?|m[oó]vil|fax|hotlines?|call|dial"
    r"|text|sms|contact|llam[ae]\w{0,3}|ligue|appelez|chiama\w{0,2}|whats?app|wa|viber|qq|тел\w{0,5}|звоните"
    r"|هاتف|تلفن|تماس|(?:mio|mi|meu|my)\ n[uú]m(?:ero|ber))|电话|電話|手机|微信|전화|โทร|[☎📞📱📲]\ufe0f?",
}
_AFTER_A_CUE = {kind: regex.compile(rf"(?i)(?<=(?:{cues}){_BETWEEN})") for kind, cues in _CUES.items()}
_IN_A_LINK = regex.compile(r"(?<=(?:://|www\.|\.[a-z]{2,3}/)[!-~]{0,300})")
_PHONE_SHAPE = regex.compile(
    r"(?:1[ .-])?[0-9]{3}([.-])[0-9]{3}\1[0-9]{4}|(?:[0-9]{1,3}\ ?)?\([0-9]{2,5}\)[ .-]?[0-9][0-9 .-]{5,10}"
    r"|[0-9]{2,4}[ -][0-9]{3,5}-[0-9]{4}|[0-9]{3}-[0-9]{2}-[0-9]{2}|[0-9]{3}-[0-9]{3}-[0-9]{3}"
)
_LOCAL_SHAPE = regex.compile(r"[2-9][0-9]{2,4}-[0-9]{4}")
_CARD_SHAPE = regex.compile(r"[0-9]{4}([ .-])(?:[0-9]{4}\1[0-9]{4}\1[0-9]{4}|[0-9]{6}\1[0-9]{4,5})")
_ACCOUNT_SHAPE = regex.compile(r"[0-9]{20}|[0-9]{4}([ -])[0-9]{4}\1[0-9]{2}\1[0-9]{10}")
_SHORT_SHAPE = regex.compile(r"[0-9]{4} [0-9]{4}|[0-9]{2}( [0-9]{2}){3}|[0-9]{3} [0-9]{2} [0-9]{3}")

_LIST = regex.compile(r"^(?!.*[0-9]{3})|[0-9][ ./-]+[0-9]+[ ./-]+[0-9]\b")  # of small numbers
_PAIRS = regex.compile(r"[0-9]{2}( [0-9]{2}){3,4}")  # a phone's, unless they rise as a lottery's do
_LIKELIER_A_COUNT = regex.compile(r"[1-4][0-9]{8}|1[0-9]{9}|[0-9]+\.[0-9]+")


def find_numbers(text: str) -> Iterator[Found]:
    if not _MAY_HAVE_ONE.search(text):
        return
    text = _NOT_PLAIN.sub(_plain, text)
    others = (match.span() for pattern in (_WALLET, _WITH_SORT_CODE) for match in pattern.finditer(text))
    for start, end in [*_ibans(text), *others]:
        text = text[:start] + "\n" * (end - start) + text[end:]
        yield start, end, ACCOUNT
    text = _ORDINARY.sub(lambda match: "\n" * len(match[0]), text)
    found: list[Found] = []
    for run in _RUN.finditer(text):
        _add_from_run(text, run.start(), run.end(), found)
    yield from found


def _plain(match: regex.Match[str]) -> str:
    """One ASCII character for a digit, space or dash of any script, so that places stay."""
    character = match[0]
    if character.isdecimal():
        return str(int(character))
    category = unicodedata.category(character)
    return (
        " " if category in ("Zs", "Cf") else {"＋": "+", "（": "(", "）": ")", "．": ".", "：": ":"}.get(character, "-")
    )


def _ibans(text: str) -> Iterator[tuple[int, int]]:
    """Words may follow one in groups like its own, and only its check digits tell where it ends."""
    done = 0
    for match in _IBAN.finditer(text, overlapped=True):
        start = match.start()
        if start < done or sum(map(str.isdigit, match[0])) < _FEWEST_IBAN_DIGITS:
            continue
        from stdnum import iban

        ends = [start + place + 1 for place, character in enumerate(match[0]) if character.isalnum()]
        valid = (end for end in ends[_SHORTEST_IBAN - 1 :] if iban.is_valid(text[start:end], check_country=False))
        is_apart = not text[start - 1 : start].isalnum() and not _IN_A_LINK.match(text, start)
        mistyped = is_apart and match[0][:2].isupper() and _LIKE_AN_IBAN.match(text, start)
        if end := next(valid, mistyped.end() if mistyped else 0):
            yield start, (done := end)


def _add_from_run(text: str, start: int, end: int, found: list[Found]) -> None:
    """Numbers may stand side by side with only spaces between them, so each longest stretch that is one is taken."""
    if end - start < _FEWEST_DIGITS:
        return
    is_one = _QUANTITY.fullmatch(text, start, end)
    groups, first = [(start, end)] if is_one else [group.span() for group in _GROUP.finditer(text, start, end)], 0
    while first < len(groups):
        begin = groups[first][0]
        cue = _cue_at(text, begin, found)
        for last in reversed(range(first, min(first + _MOST_GROUPS, len(groups)))):
            stop = groups[last][1]
            if text[stop - 1].isdigit() and (kind := _kind(text, begin, stop, cue, (begin, stop) == (start, end))):
                found.append((begin, stop, kind))
                first = last
                break
        first += 1


def _cue_at(text: str, start: int, found: list[Found]) -> str | None:
    """The kind that the words before a number announce, or that of the one before it in a list."""
    if found and _AND.fullmatch(text, found[-1][1], start):
        return found[-1][2]
    return next((kind for kind, cue in _AFTER_A_CUE.items() if cue.match(text, start)), None)


def _kind(text: str, start: int, end: int, cue: str | None, is_whole: bool) -> str | None:
    written = text[start:end]
    digits = "".join(filter(str.isdigit, written))
    if len(digits) < _FEWEST_DIGITS or written[0] in "./-":
        return None
    is_quantity, is_plain = _QUANTITY.fullmatch(written), digits[0] != "0" and written[0] not in "+("
    if (is_quantity or (is_plain and "-" not in written)) and _is_price(text, start, end):
        return None
    if cue == ACCOUNT and not is_quantity or _ACCOUNT_SHAPE.fullmatch(written) and not _IN_A_LINK.match(text, start):
        return ACCOUNT
    if cue and len(digits) <= _MOST_PHONE_DIGITS and not (is_quantity and _is_round_or_years(written)):
        return cue
    if _IN_A_LINK.match(text, start):
        return None
    if "+" in written[:2]:
        return PHONE if _is_international(digits) and not is_quantity else None
    if digits[0] == "0" and _FEWEST_WITH_AREA <= len(digits) <= _MOST_PHONE_DIGITS and not written.startswith("0."):
        return PHONE  # no amount starts with a zero
    if is_quantity:
        return PHONE if _LOCAL_SHAPE.fullmatch(written) and not _is_range(written) else None
    if len(digits) in _CARD_DIGITS and _is_card(written, digits):
        return ACCOUNT
    if _PHONE_SHAPE.fullmatch(written) or _LOCAL_SHAPE.fullmatch(written):
        return PHONE
    return PHONE if _is_national(written, digits, is_whole) else None


def _is_price(text: str, start: int, end: int) -> bool:
    return bool(_PRICE_BEFORE.match(text, start) or _PRICE_AFTER.match(text, end))


def _is_round_or_years(written: str) -> bool:
    """As in `call 2012-2013 the worst`."""
    return bool(regex.fullmatch(rf"{_THOUSANDS}(?<=000)|{_YEAR}(?:[ /-]+{_YEAR})+", written))


def _is_range(written: str) -> bool:
    """As `500-1000` and `2012-2013` are, and `555-0199` and `426-1468` are not."""
    low, high = map(int, written.split("-"))
    return low < high < 2100 and low > 999 or (low % 10 == 0 and high % 10 == 0)


def _is_card(written: str, digits: str) -> bool:
    from stdnum import luhn

    is_grouped = min(map(len, regex.split("[ .-]", written)[:3])) >= 4
    return bool(_CARD_SHAPE.fullmatch(written)) or (is_grouped and luhn.is_valid(digits))


def _is_international(digits: str) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_possible_number(phonenumbers.parse(f"+{digits}"))
    except phonenumbers.NumberParseException:
        return False


def _is_national(written: str, digits: str, is_whole: bool) -> bool:
    """Nearly any eight digits are a number somewhere, so those must also be grouped as one."""
    if len(digits) < _FEWEST_WITH_AREA and not (is_whole and _SHORT_SHAPE.fullmatch(written)):
        return False
    is_in_pairs = is_whole and _PAIRS.fullmatch(written) and written.split() != sorted(written.split())
    if (
        (_LIST.search(written) and not is_in_pairs)
        or len(digits) > _MOST_PHONE_DIGITS
        or _LIKELIER_A_COUNT.fullmatch(written)
    ):
        return False
    import phonenumbers

    def is_valid(number: str, region: str | None) -> bool:
        try:
            return phonenumbers.is_valid_number(phonenumbers.parse(number, region))
        except phonenumbers.NumberParseException:
            return False

    return any(is_valid(digits, region) for region in _REGIONS) or (len(digits) > 10 and is_valid(f"+{digits}", None))
