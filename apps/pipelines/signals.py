from django.dispatch import Signal

# Sent with `sessions` once rows of the call log that belong to them are written, a moment after their calls.
calls_logged = Signal()
