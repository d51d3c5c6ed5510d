import pytest

BACKGROUND = [
    "The weather was mild all week.",
    "We will talk about it later, and I will bring the list.",
    "She may come if the train is on time.",
    "Ask the user for an id before you pay.",
    "The source is in the other folder.",
    "Plan C was dropped.",
]

# A query, the text that must come first, and look-alikes that must not.
CASES = [
    ("杭州", "林晓最喜欢喝乌龙茶,住在杭州", "王伟住在广州"),
    ("乌龙茶", "林晓最喜欢喝乌龙茶,住在杭州", "王伟喜欢喝绿茶"),
    ("猫", "我家的猫很胖", "我家的狗很瘦"),
    ("京都", "来月は京都へ旅行します", "来月は大阪へ出張します"),
    ("ラーメン", "昨日ﾗｰﾒﾝを食べた", "昨日カレーを食べた"),
    ("手机", "我的iPhone手机坏了", "我的电脑坏了"),
    ("부산", "민지는 부산에 산다", "서준은 서울에 산다"),
    ("เชียงใหม่", "สมชายอาศัยอยู่ที่เชียงใหม่", "มาลีอาศัยอยู่ที่ภูเก็ต"),
    ("олег", "Олег живёт в Казани", "Ольга живёт в Самаре"),
    ("Казань", "Олег живёт в Казани", "Ольга живёт в Самаре"),
    ("красная", "У меня красный велосипед", "У меня синий велосипед"),
    ("αθηνα", "Η Ελένη μένει στην Αθήνα", "Ο Νίκος μένει στην Πάτρα"),
    ("القاهرة", "زرت دمشق والقاهرة", "زرت دمشق وبيروت"),
    ("محمد", "يسكن مُحَمَّد في عمان", "تسكن ليلى في عمان"),
    ("2041", "رقم الطلب ٢٠٤١", "رقم الطلب ٢٠٤٢"),
    ("علي", "علی در شیراز است", "رضا در تهران است"),
    ("שלום", "הוא אמר שָׁלוֹם", "הוא אמר תודה"),
    ("दिल्ली", "प्रिया दिल्ली में रहती है", "राहुल मुंबई में रहता है"),
    ("कागज", "मुझे काग़ज़ चाहिए", "मुझे कलम चाहिए"),
    ("istanbul", "Ayşe İstanbul'da yaşıyor", "Mehmet Ankara'da yaşıyor"),
    ("DIYARBAKIR", "Ayşe Diyarbakır'a gitti", "Mehmet İzmir'e gitti"),
    ("Kase", "Jörg liebt Käse", "Jörg liebt Kuchen"),
    ("strasse", "Die Straße ist lang", "Die Gasse ist kurz"),
    ("lodz", "Marta mieszka w Łódź", "Marta mieszka w Poznań"),
    ("da nang", "Linh sống ở Đà Nẵng", "Minh sống ở Huế"),
    ("café", "We met at the cafe\u0301", "We met at the station"),
    ("C++", "I write C++ at work", "I write C# at work", "I write C at work"),
    ("c#", "I write C# at work", "I write C++ at work", "I write C at work"),
    ("INV-2041", "Invoice INV-2041 is late", "Invoice INV-2014 is late", "PO-2041 INV-7"),
    ("INV-2041", "Invoice INV\u20112041 is late", "PO-2041 INV-7"),
    ("src/pay.py", "The bug is in src/pay.py", "See src/cart.py", "See tests/pay.py"),
    ("pay.py", "The bug is in src/pay.py", "See src/cart.py"),
    ("src/pay.py", "The bug is in src\\pay.py", "See src\\cart.py"),
    ("O'Dara", "Ask Niamh O\u2019Dara", "Ask Dara", "Ask Sean O'Neill"),
    ("get_user_by_id", "Call getUserById first", "Call getUserByName first"),
    ("getUserById", "Call get_user_by_id first", "Call get_id_by_user first"),
    ("std::vector", "Prefer std::vector here", "Prefer std::map to a vector"),
    ("ana@example.com", "Write to ana@example.com", "Write to bram@example.com"),
    ("1.2.3", "We shipped v1.2.3", "We shipped v1.3.2", "We shipped v1.2.30"),
    ("10.0.0.12", "The printer is 10.0.0.12", "The router is 10.0.12.0"),
    ("1500", "The rent is 1,500 a month", "The fee is 500 a month"),
    ("9f86d081", "Commit 9f86d081 broke it", "Commit 86d9f081 fixed it"),
    ("Will", "I had lunch with Will", "Will you come?"),
    ("Where does Will work?", "Will works at the harbour", "Ilse will work at the mill"),
    ("Who is May?", "May is my cousin", "May I come in?"),
    ("🐝", "My new hobby 🐝", "My new hobby 🎻"),
    ("❤️", "That song ❤️", "That song 👎"),
    ("What did she buy?", "She bought a kayak", "She sold a canoe"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_the_right_text_comes_first(either, case):
    query, right, *others = case
    # It is neither the first nor the last to arrive, so a tie cannot put it on top.
    either.remember_many([{"text": text} for text in [*others, right, *others, *BACKGROUND]])
    assert [hit.text for hit in either.recall(query, limit=1).hits] == [right]


def test_one_order_number_is_found_among_two_hundred(either):
    either.remember_many([{"text": f"Order {48200 + n} has shipped."} for n in range(200)])
    for number in (48200, 48317, 48399):
        best = either.recall(f"What happened to order {number}?").hits[0]
        assert best.text == f"Order {number} has shipped."


def test_query_syntax_is_only_text(either):
    either.remember("Keep a:b NOT c")
    for query in ['"', "NOT", "a:b", "*", "a AND", "NEAR(", "^a", "-", "%", "\\", "'; --", "5'11"]:
        assert either.recall(query).searched == 1
        assert either.records(q=query).count == (query in ("NOT", "a:b", "^a"))


def test_a_sentence_deep_in_a_long_message_is_quoted(either):
    needle = "The spare key is under the blue flowerpot."
    lines = [f"On day {n} the crew painted another stretch of the long fence." for n in range(230)]
    text = " ".join([*lines[:170], needle, *lines[170:]])
    either.remember(text)
    recall = either.recall("Where is the spare key?", token_budget=400)
    assert len(text) > 14_000
    assert needle in recall.context
    assert recall.token_count <= 400
    assert any(needle in text[cited.start : cited.end] for cited in recall.citations)


def test_offsets_count_code_points(memory):
    text = "  " + "🐝 é 杭州 filler words here. " * 60 + "The kayak is green."
    memory.remember(text)
    (hit,) = memory.recall("kayak").hits
    assert hit.start > 0
    assert hit.text == text[hit.start : hit.end]
    assert "kayak" in hit.text


def test_hits_are_the_best_records_once_each(memory):
    memory.remember_many(
        {"text": text} for text in ["Kayaks float. " * 200, *(f"Kayak {n}" for n in range(12))]
    )
    hits = memory.recall("kayak", limit=200).hits
    scores = [hit.score for hit in hits]
    assert len({hit.record_id for hit in hits}) == len(hits) == 13
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[0] <= 1
    assert len(memory.recall("kayak").hits) == 10


def test_an_empty_reply_says_how_much_was_searched(memory):
    memory.remember("The cat slept all day")
    recall = memory.recall("kayak")
    assert (recall.status, recall.reason, recall.searched) == ("empty", "nothing_relevant", 1)


def test_as_of_goes_by_when_it_was_said(memory):
    memory.remember("I work at Selda", occurred_at="2026-06-01")
    memory.remember("I work at Norvik", occurred_at="2026-01-01T09:00:00+09:00")
    assert [hit.text for hit in memory.recall("work", as_of="2026-01-01").hits] == [
        "I work at Norvik"
    ]
    assert memory.recall("work", as_of="2025-12-31T23:59:59Z").searched == 0


def test_facts_are_kept_apart_unless_their_kind_is_asked_for(memory):
    fact = memory.remember("Ana keeps bees", kind="fact", key="user.hobby")
    recall = memory.recall("bees")
    assert (recall.hits, [found.record_id for found in recall.facts]) == ([], [fact.id])
    assert memory.recall("bees", filters={"kind": "fact"}).hits[0].record_id == fact.id
    assert (memory.status().records, memory.records().count) == (0, 0)
    assert memory.records(kind="fact").count == 1
