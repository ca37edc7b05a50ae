"""Why a request about a stored check is refused. Each message is for the user."""


class Refusal(Exception):
    pass


class NotFound(Refusal):
    pass


class Gone(Refusal):
    pass


class QueueFull(Refusal):
    pass
