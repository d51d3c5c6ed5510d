"""Keyword recall in many languages at once, with no setting and no embedding model."""

import pytest
import Stemmer

from quoth.engine.memory import Memory
from quoth.engine.recall.index.cache import IndexCache
from quoth.engine.recall.query import read_query
from quoth.engine.text.languages import all_languages, language_of
from quoth.engine.text.stems import stems
from quoth.engine.text.terms import matching_spans, query_spellings, query_terms, read_wording
from quoth.types.recall import Question

# No question spells a content word as its answer does.
ANSWERS = [
    ("Мою собаку зовут Рекс", "Есть ли у меня собака?"),
    ("אני גר בירושלים", "ירושלים"),
    ("קניתי שני כלבים", "מה עם הכלב שלי?"),
    ("Nous avons vendu les deux chevaux.", "Où est mon cheval ?"),
    ("J'ai réservé l'hôtel pour les vacances.", "Quelle est ma reservation d'hotel ?"),
    ("Comprei dois pães e umas canções antigas.", "Qual é a minha canção?"),
    ("Ho comprato due biciclette rosse.", "Dov'è la mia bicicletta?"),
    ("Ik heb twee katten gekocht.", "Hoe heet mijn kat?"),
    ("Morgen heb ik een tandartsafspraak.", "Wanneer is mijn afspraak?"),
    ("Ich habe eine Erdnussallergie.", "Welche Allergien habe ich?"),
    ("Die Häuser dort sind alt.", "Wo ist das Haus?"),
    ("Der Termin beim Steuerberater ist am Montag.", "Wann ist mein Steuerberatertermin?"),
    ("Mieszkam w Krakowie z siostrą.", "Kim jest moja siostra?"),
    ("Kupiłem nowy samochód.", "Co z moim samochodem?"),
    ("Asun Helsingissä pienessä asunnossa.", "Missä on minun asuntoni?"),
    ("Ostin uuden polkupyörän", "polkupyörä"),
    ("Saya membeli sepeda kemarin.", "Apa yang saya beli?"),
    ("Kedilerimi veterinere götürdüm.", "Kedim nerede?"),
    ("İzmir'de çalışıyorum.", "nerede calisiyorum"),
    ("Mis hermanas viven en Sevilla.", "¿Dónde vive mi hermano?"),
    ("Jag har köpt två stolar till köket.", "Var är stolen?"),
    ("Vettem egy házat a kertekkel együtt.", "Hol van a kert?"),
    ("Mám schůzku s právníkem.", "Kdo je můj právník?"),
    ("Я працюю в лікарні у Львові.", "Де моя лікарня?"),
    ("Купих нова книгата за децата.", "Къде са моите книги?"),
    ("Bývam v Bratislave so sestrou.", "Kde je moja sestra?"),
    ("Αγόρασα δύο ποδήλατα.", "Πού είναι το ποδήλατό μου;"),
    ("ذهبت بسيارتي إلى العمل", "أين السيارة؟"),
    ("मैंने दो किताबें खरीदीं", "मेरी किताब कहाँ है?"),
    ("আমি কলকাতায় থাকি", "কলকাতা"),
    ("நான் சென்னையில் வசிக்கிறேன்", "சென்னை"),
    ("నేను హైదరాబాదులో ఉన్నాను", "హైదరాబాదు"),
    ("Tôi bị dị ứng với đậu phộng.", "toi di ung gi"),
    ("ฉันเลี้ยงแมวสองตัว", "แมวของฉันอยู่ที่ไหน"),
    ("저는 부산에서 살아요", "부산은 어디예요?"),
    ("私は猫を飼っています", "私の猫はどこですか"),
    ("我每天晚上弹吉他", "我的吉他在哪里"),
    ("The deploy failed again. Wir müssen die Zertifikate erneuern.", "Welches Zertifikat?"),
    ("Byłem wczoraj w Gdańsku.", "What about Gdańsk?"),
    ("The bug is in getUserById.", "Was ist mit get_user_by_id?"),
]


@pytest.fixture(scope="module")
def babel(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("babel") / "memory.db", embedding_model="none") as memory:
        for number, (text, _) in enumerate(ANSWERS):
            memory.remember(text, session_id=str(number))
        yield memory


def read(query):
    return read_query(Question(query=query))


@pytest.mark.parametrize(("text", "query"), ANSWERS)
def test_a_question_finds_its_answer_in_another_form(babel, text, query):
    assert [hit.text for hit in babel.recall(query).hits][:1] == [text]


@pytest.mark.parametrize(
    "query",
    [
        "Danke, das ist super",
        "Merci beaucoup !",
        "Hola, ¿qué tal?",
        "Muito obrigada",
        "Grazie mille",
        "Dziękuję bardzo",
        "Спасибо, всё понятно",
        "Teşekkür ederim",
        "תודה רבה",
        "شكرا جزيلا",
        "बहुत धन्यवाद",
        "好的，谢谢你",
        "ありがとうございます",
        "감사합니다",
        "ขอบคุณมากครับ",
        "Ok, danke!",
    ],
)
def test_small_talk_is_vague_and_recalls_nothing(babel, query):
    assert read(query).vague
    assert not babel.recall(query).hits


@pytest.mark.parametrize(
    ("query", "language", "content"),
    [
        ("Wo ist mein Kind?", "de", ["kind"]),
        ("Où est mon chat ?", "fr", ["chat"]),
        ("Quel thé ai-je ?", "fr", ["the"]),
        ("Ankara'da ne var?", "tr", ["ankara"]),
        ("Где мой VPN?", "ru", ["vpn"]),
        ("我的猫是什么", "zh", ["猫"]),
        ("When did the cat die?", "en", ["cat", "die"]),
        ("war memorial", "en", ["war", "memori"]),
        ("Dan Kim MIT", "en", ["dan", "kim", "mit"]),
        ("jest todo list", "en", ["jest", "todo", "list"]),
        ("son hat size", "en", ["son", "hat", "size"]),
        ("Is Los Angeles in LA county?", "en", ["los", "angel", "la", "counti"]),
    ],
)
def test_function_words_are_those_of_the_querys_language(query, language, content):
    found = read(query)
    assert (found.language, found.terms) == (language, content)
    assert not found.light
    assert not found.vague


@pytest.mark.parametrize("text", ["", "42", "ok", "src/app/main.py", "🐝"])
def test_some_texts_are_in_no_language(text):
    assert language_of(text) is None


def test_english_stores_and_asks_for_nothing_more():
    assert stems("My son Dan wore a hat. Thanks! We met in LA, e.g. at www.example.de.") == []
    assert read_wording("Where did my sister buy her bicycle?").forms == {}
    assert query_terms("to die for") == ["die"]


def test_every_snowball_language_is_used():
    used = {language.stemmer for language in all_languages().values()}
    in_terms = {"english", "greek", "arabic"}
    assert set(Stemmer.algorithms()) - used == in_terms | {"porter", "dutch_porter"}


def test_a_word_counts_once_however_many_forms_it_has(memory):
    for session, text in enumerate(["Das sind meine Hunde.", "Das sind meine Hunden."]):
        memory.remember(text, session_id=str(session), occurred_at="2026-01-01T00:00:00Z")
    exact, inflected = memory.recall("Wo sind die Hunde?").hits
    assert exact.score == pytest.approx(inflected.score, abs=0.05)


@pytest.mark.parametrize("q", ["Allergie", "ירושלים", "cheval", "^allergi"])
def test_a_list_or_an_erasure_is_never_widened_by_a_guess(babel, q):
    assert babel.records(q=q).count == 0


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("Nous avons vendu les chevaux.", "Où est le cheval ?", ["chevaux"]),
        ("אני גר בירושלים", "ירושלים", ["בירושלים"]),
        ("Ich habe eine Erdnussallergie.", "Habe ich eine Allergie?", ["Erdnussallergie"]),
    ],
)
def test_what_matched_is_marked_and_function_words_are_not(text, query, marked):
    assert [text[slice(*span)] for span in matching_spans(text, query_spellings(query))] == marked


def test_shared_function_words_make_no_echo(memory):
    def said(text):
        return memory.remember(text, session_id="chat", user_id="ana").id

    secret = said("Ich habe eine Allergie, und das ist so.")
    said("Ich habe eine Frage, und das ist sie.")
    assert not memory.erase(ids=[secret], reason="asked", dry_run=True).echoes


def test_a_user_too_large_for_the_cache_is_searched_by_stems_too(path):
    with Memory(path, embedding_model="none", cache=IndexCache(max_bytes=30_000)) as memory:
        memory.remember_many([{"text": f"Order {number} left."} for number in range(200)])
        memory.remember("אני גר בירושלים")
        recall = memory.recall("ירושלים")
        assert ([hit.text for hit in recall.hits], recall.searched) == (["אני גר בירושלים"], 1)
