from tracking import send_event


class Viewed:
    def __init__(self, user):
        self.properties = {}
        self.note(account_id=user.id, plan=user.plan)

    def note(self, **properties):
        self.properties.update(properties)


def view(user):
    send_event(Viewed(user))
