"""A scripted model for evaluations. It answers from a table, and judges by matching words."""

from tests.support.providers import NOTHING, answer


def examiner(answers):
    """`answers` has, for each question, the answer and the words that it quotes."""

    def reply(shown):
        if "expected_answer" in shown:
            right = shown["expected_answer"] or "not known"
            if "excerpts" in shown:
                return {"reason": "Looked.", "sufficient": right in "".join(shown["excerpts"])}
            return {"reason": f"It says {shown['answer']}.", "correct": right in shown["answer"]}
        if "memory" not in shown:
            return NOTHING
        known = answers.get(shown["question"])
        return answer(*known)(shown) if known else {"answer": None}

    return reply
