"""A support assistant that remembers each of its customers, and keeps them apart.

    export QUOTH_URL=http://127.0.0.1:8787
    export QUOTH_API_KEY=qth_…  # From `quoth project create Demo`.
    python examples/support_assistant.py

It needs no language model: `answer` quotes memory, and is where you would call yours.
"""

import asyncio
from datetime import UTC, datetime, timedelta

from quoth import AsyncClient
from quoth.client.results import Recall

Chat = list[dict[str, str]]  # Or messages as OpenAI's or Anthropic's SDK makes them.

HELP_PAGES = {
    "returns": "A return is free within 30 days. Print the label from your order page.",
    "warranty": "The warranty covers frames and motors for two years.",
}
OLD_TICKETS = {
    "demo-ana": "My bike is the Comet 3, and its brakes squeal in the rain.",
    "demo-ben": "My bike is the Heron Cargo. Please deliver to my office in Leeds.",
    "demo-chi": "My bike is the Wren Folding, and the hinge rattles.",
}


def answer(chat: Chat, memory: Recall) -> str:
    """Send `memory.context` and the chat to your model here. It begins with the profile."""
    if not memory.hits:
        return "I have nothing on file about that."
    best = memory.hits[0]
    source = f"On {best.occurred_at:%d %B} you said" if best.user_id else "Our help pages say"
    return f'{source}: "{best.text}"'


async def reply(memory: AsyncClient, customer: str, ticket: str, chat: Chat) -> str:
    """`customer` must come from your own sign-in: it decides whose memory is read."""
    found = await memory.recall(
        messages=chat,  # What it holds already is not recalled.
        user_id=customer,  # Their own records and the shared ones, and nobody else's.
        token_budget=600,
    )
    chat.append({"role": "assistant", "content": answer(chat, found)})
    await memory.sync_session(ticket, chat, user_id=customer)  # Only the new turns are stored.
    return chat[-1]["content"]


async def load_history(memory: AsyncClient) -> None:
    """Safe to run again: a help page has an external id, so it is not stored twice."""
    await memory.remember_many(
        {"text": text, "kind": "document", "external_id": f"demo-help/{name}", "shared": True}
        for name, text in HELP_PAGES.items()
    )
    last_month = datetime.now(UTC) - timedelta(days=30)
    for customer, text in OLD_TICKETS.items():
        turns = [{"text": text, "occurred_at": last_month}]
        await memory.sync_session("old-ticket", turns, user_id=customer, wait=True)


async def main() -> None:
    ticket = f"ticket-{datetime.now(UTC):%H%M%S%f}"
    chats: dict[str, Chat] = {customer: [] for customer in OLD_TICKETS}
    async with AsyncClient() as memory:

        async def serve(customer: str, question: str) -> None:
            chats[customer].append({"role": "user", "content": question})
            text = await reply(memory, customer, ticket, chats[customer])
            print(f"{customer}: {question}\n  {text}")

        await load_history(memory)
        await asyncio.gather(*(serve(customer, "Which bike is mine?") for customer in OLD_TICKETS))
        await serve("demo-ana", "What does the warranty cover?")

        receipt = await memory.erase(user_id="demo-ben", reason="The customer closed the account")
        print(f"Erased demo-ben's {receipt.erased} records.")
        chats["demo-ben"].clear()
        await serve("demo-ben", "Which bike is mine?")

        for customer in OLD_TICKETS:  # Leave only the help pages behind.
            await memory.erase(user_id=customer, reason="The demonstration is over")


if __name__ == "__main__":
    asyncio.run(main())
