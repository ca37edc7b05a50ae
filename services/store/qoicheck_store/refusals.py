"""Why the store does not do what was asked. Each message is for the user."""


class Refusal(Exception):
    pass


class NotFound(Refusal):
    pass


class Gone(Refusal):
    pass


class QueueFull(Refusal):
    pass
