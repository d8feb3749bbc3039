from django.dispatch import Signal

# Sent inside the transaction, with `node`, when its code or its data has changed.
moved = Signal()
