from tracking import send_event


class Viewed:
    def __init__(self, user):
        self.properties = {}
        self.note(user_id=user.id, tier=user.plan)

    def note(self, **properties):
        self.properties.update(properties)


def view(user):
    send_event(Viewed(user))
