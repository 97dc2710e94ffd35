"""Stop words: the question words and function words that a search ignores.

A word that carries meaning in another listed language (German "war", French "car") is left out.
"""

_BY_LANGUAGE = {
    "en": """a about also am an and any are as at be been being but by can could did do does doing for from
        had has have he her hers him his how i if in into is it its many me much my of on or our please s
        she should so some such t tell than that the their them then there these they this those to was
        we were what when where whether which who whom whose why will with would you your""",
    "es": """al como cómo con cual cuál cuáles cuando cuándo cuánta cuántas cuánto cuántos de del donde
        dónde el en es fue fueron la las lo los para por que qué quien quién quiénes se su sus un una y""",
    "fr": """au aux avec ce ces combien d dans des du est et il l le les où pourquoi qu quand quel quelle
        quelles quels qui quoi sont sur une à été""",
    "de": """auf das dem den der ein eine einer für im ist mit sind und viele von wann warum welche welcher
        welches wer wie wo wurde wurden zu""",
    "pt, it": "che chi da della di e em foi il não o onde quais qual quale quando quem um uma è é",
    "ru": """а был была были было в во где для и из к как какая какие каким каких какое какой когда кто ли
        на о об от по почему с сколько у чем что это""",
    "ar": "أن أي أين إلى التي الذي على عن في كان كانت كم كيف لماذا ما ماذا متى من هل هو هي",
    "hi": "और कब कहाँ का कि कितना कितनी कितने किस किसने की के कैसे को कौन क्या क्यों था थी थे ने पर में से है हैं",
    "ko": """누가 누구 대한 대해 무엇 무엇인가 무엇인가요 무엇입니까 뭐야 및
        알려줘 알려주세요 어디 어떤 어떻게 언제 왜""",
}
STOP_WORDS = frozenset(word for words in _BY_LANGUAGE.values() for word in words.split())

# Unspaced scripts have no words to look up, so these are cut out of the text, longest first.
STOP_PHRASES = (
    "について|教えてください|教えて|ください|でしょうか|ですか|ますか|とは"
    "|为什么|是什么|什么|什麼|哪一个|哪个|哪些|哪里|多少|如何|请问"
    "|อะไร|เท่าไร|เท่าใด|เมื่อใด|ที่ไหน|อย่างไร|ใคร"
)
