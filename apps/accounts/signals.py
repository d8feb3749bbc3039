from django.dispatch import Signal

# Sent inside the transaction, with `actor`, when someone may have left a team or a pipeline's teams or editors change.
memberships_changed = Signal()

# Sent inside the transaction, with `actor` and `user`, when all that acts in that user's name must end.
access_ended = Signal()
