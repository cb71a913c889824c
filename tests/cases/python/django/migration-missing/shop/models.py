from django.db import models


class Order(models.Model):
    total = models.IntegerField()
    paid = models.BooleanField()
    note = models.TextField()
