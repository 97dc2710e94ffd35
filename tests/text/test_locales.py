from babel import localedata
from babel.numbers import get_decimal_symbol, list_currencies

from headway.text.locales import CURRENCY_CODES, DECIMAL_COMMA_LANGUAGES


def test_the_lists_are_those_of_cldr():
    languages = [code for code in localedata.locale_identifiers() if "_" not in code and code != "root"]
    assert {code for code in languages if get_decimal_symbol(code) == ","} == DECIMAL_COMMA_LANGUAGES
    assert list_currencies() == CURRENCY_CODES
