"""What Messenger writes in a person's name. Nothing in the file marks it, so its wording must."""

import re

from ..base import MEDIA, NOTICE

LONGEST = 300

# A deed follows the sender's name, or the language's "you", which some languages leave out.
_YOU = ("You ", "Du ", "Vous ", "Você ", "Je ", "")
_SENT = re.compile(
    r"""sent (an? (attachment|photo|video|link|sticker|GIF|voice message|(live )?location))
    sent \d+ photos
    has?t (einen Anhang|ein Foto|ein Video|einen Link|eine Sprachnachricht) gesendet
    a(vez)? envoyé (une pièce jointe|une photo|une vidéo|un lien|un message vocal)
    (envió|ha enviado|Enviaste|Has enviado) un archivo adjunto|enviou um anexo
    (ha|Hai) inviato un allegato|(heeft|hebt) een bijlage (gestuurd|verzonden)
    (wysłała?|Wysłał[ae]ś) załącznik""".replace("\n    ", "|")
)
_DEEDS = re.compile(
    r"""(created|left|joined) the (group|call|video chat)|named the group .+
    (added .+ to|removed .+ from) the group|changed the (group photo|(chat )?theme.*)
    set (the (emoji|quick reaction|nickname for .+)|(your|his|her|their)( own)? nickname) to .+
    (pinned|unpinned|unsent) a message|started (a|an audio) (call|video chat)
    missed (your|a) (video )?(call|chat)( from .+)?|created a poll: .+
    (voted|changed \w+ vote|removed \w+ vote) (for|to) ".+ in the poll(: .+)?
    has?t die Gruppe (erstellt|verlassen|.+ genannt)
    has?t .+ (zur Gruppe hinzugefügt|aus der Gruppe entfernt)
    has?t (das (Gruppenfoto|(Chat-)?Design .+) geändert|.*Spitznamen .+ (geändert|festgelegt))
    has?t eine Nachricht (fixiert|zurückgerufen)
    a(vez)? ((créé|quitté) le groupe|nommé le groupe .+|(ajouté .+ au|retiré .+ du) groupe)
    a(vez)? ((changé|modifié) (la photo du groupe|le thème.*)|épinglé un message)
    (creó|abandonó) el grupo|(agregó|añadió) a .+ al grupo|eliminó a .+ del grupo|fijó un mensaje
    cambió (la foto del grupo|el nombre del grupo a .+|el tema (del chat )?a .+)
    criou o grupo|saiu do grupo|adicionou .+ ao grupo|removeu .+ do grupo|fixou uma mensagem
    (alterou|mudou) (a foto do grupo|o tema para .+)
    (ha|Hai) ((creato|abbandonato) il gruppo|aggiunto .+ al gruppo|rimosso .+ dal gruppo)
    (heeft|hebt) (de groep (gemaakt|verlaten)|.+ aan de groep toegevoegd)""".replace("\n    ", "|")
)
_NOTICES = re.compile(
    r"""(\S+ r|R)eacted \W{1,12} to your message|Liked a message
    You are now connected on Messenger|The (video chat|call) ended
    (\S+ h|H)at mit \W{1,12} auf deine Nachricht reagiert
    (\S+ a|A) réagi (par |avec )?\W{1,12} à votre message
    (\S+ r|R)eaccionó con \W{1,12} a tu mensaje|(\S+ r|R)eagiu com \W{1,12} à sua mensagem
    (\S+ h|H)a aggiunto la reazione \W{1,12} al tuo messaggio""".replace("\n    ", "|")
)


def reason_for(text: str, speaker: str, *, has_share: bool) -> str | None:
    """Why it is not the speaker's words, if it is not."""
    if len(text) > LONGEST:
        return None
    if _NOTICES.fullmatch(text.rstrip().removesuffix(".")):
        return NOTICE
    names = (f"{speaker} ", f"{speaker.partition(' ')[0]} ")
    # In any language, a few words that begin with the sender's name announce what they shared.
    if has_share and text.startswith(names) and re.fullmatch(r"[\w ]{1,70}\.", text):
        return MEDIA
    for subject in (*names, *_YOU) if text.endswith(".") else ():
        deed = text[len(subject) : -1]
        if text.startswith(subject) and (subject or deed[:1].isupper()):
            if _SENT.fullmatch(deed):
                return MEDIA
            if _DEEDS.fullmatch(deed):
                return NOTICE
    return None
