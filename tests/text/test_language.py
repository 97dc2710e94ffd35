import pytest

from headway.text.language import detect_language, language_code, language_of, other_language


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Tokyo weather", "en"),
        ("Who is José María Aznar?", "en"),
        ("Le Corbusier villas", "en"),
        ("What does 木漏れ日 mean in this poem?", "en"),
        ("1994", "en"),
        ("", "en"),
        ("Wer hat 2014 gewonnen?", "de"),
        ("¿Quién ganó el mundial de 2010?", "es"),
        ("Quelle est la capitale du Pérou ?", "fr"),
        ("Chi ha vinto i mondiali?", "it"),
        ("Quem ganhou a Copa de 2002?", "pt"),
        ("Кто выиграл чемпионат мира?", "ru"),
        ("Хто виграв чемпіонат світу?", "uk"),
        ("FIFA World Cup 우승국", "ko"),
        ("https://weather.example/api/forecast/tokyo.json を読んで", "ja"),
        ("波士顿马拉松冠军 result.csv", "zh"),
        ("ใครชนะฟุตบอลโลก", "th"),
        ("من فاز بكأس العالم؟", "ar"),
    ],
)
def test_a_short_goal_gets_its_language(text, code):
    assert language_of(text) == code


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Korean", "ko"),
        ("ko-KR", "ko"),
        ("한국어", "ko"),
        ("Chinese (Simplified)", "zh"),
        ("pt_BR", "pt"),
        ("Elvish", ""),
    ],
)
def test_names_and_tags_give_a_code(name, code):
    assert language_code(name) == code


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("우승자는 Yuki Kawauchi, Lawrence Cherono, Benson Kipruto, Evans Chebet입니다.", "ko"),
        ("Brazil", "ko"),
        ("Ludwig van der Rohe, Charles de Gaulle and Leonardo da Vinci.", "en"),
        ("Charles de Gaulle, Leonardo da Vinci, Simone de Beauvoir", "en"),
        ("Der Film heißt Once Upon a Time in the West.", "de"),
        ("It is 北海道札幌市中央区.", "en"),
        ("東京都", "ja"),
        ("Победил Lawrence Cherono.", "ru"),
    ],
)
def test_foreign_names_do_not_make_a_wrong_language(text, wanted):
    assert other_language(text, wanted) == ""


@pytest.mark.parametrize(
    ("text", "wanted", "found"),
    [
        ("Brazil won the final in 1994.", "ko", "en"),
        ("Brazil won the final in 1994.", "de", "en"),
        ("브라질이 1994년 결승에서 우승했습니다.", "en", "ko"),
        ("巴西队在一九九四年的决赛中战胜了意大利队获得冠军。", "ja", "zh"),
        ("ブラジルが決勝で勝ちました。", "zh", "ja"),
        ("El equipo ganó la final después de una larga tanda de penales en el estadio.", "pt", "es"),
    ],
)
def test_another_language_is_named(text, wanted, found):
    assert other_language(text, wanted) == found


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Хто виграв чемпіонат світу з футболу у цьому році?", "uk"),
        ("Reprezentacja zdobyła złoty medal, a mecz odbył się w sobotę na stadionie narodowym.", "pl"),
        ("Die Mannschaft gewann das Finale im eigenen Land.", "de"),
        ("The team won the final at home.", "en"),
    ],
)
def test_quick_detection_finds_the_same_language_in_prose(text, code):
    assert detect_language(text, quick=True) == language_of(text) == code


def test_quick_detection_does_not_guess_at_a_list_of_names():
    assert detect_language("allosaurus ankylosaurus aranea dimetrodon " * 3, quick=True) == ""
