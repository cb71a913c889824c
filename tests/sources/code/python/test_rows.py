"""The ways in which a row reaches code, and the names that code may use on it."""

import pytest

MODELS = """
from django.contrib.auth.models import AbstractUser
from django.db import models
class User(AbstractUser):
    nick = models.TextField()
class Shop(models.Model):
    city = models.TextField()
class Order(models.Model):
    old = models.TextField()
    total = models.IntegerField()
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="sales")
    buyer = models.ForeignKey(User, models.CASCADE)
class Receipt(models.Model):
    order = models.OneToOneField(Order, models.CASCADE)
"""
HEAD = """from django import forms
from django.contrib import admin
from django.db.models import Count
from django.views import generic
from rest_framework import serializers
from shop.models import Order, Receipt, Shop
"""


def django(repo, code):
    settings = "AUTH_USER_MODEL = 'shop.User'\n"
    return repo.commit({"shop/models.py": MODELS, "shop/use.py": HEAD + code, "site/settings.py": settings})


def errors(repo):
    return [line.split(" at ")[0] for line in repo.verdict() if line.startswith("error")]


USES = {
    "assignment": "def f(key):\n    row = Order.objects.get(pk=key)\n    row.old = 1",
    "untyped parameter": "def f(order):\n    return order.old",
    "untyped assignment": "def f(orders):\n    for order in orders:\n        order.old = 1",
    "untyped result": "def find():\n    return Order.objects.first()\ndef f():\n    return find().old",
    "related name": "def f(one: Shop):\n    return [each.old for each in one.sales.all()]",
    "lookup back": "def f():\n    return Shop.objects.filter(sales__old='x')",
    "the user's set": "def f(request):\n    return request.user.order_set.order_by('-old')",
    "form": "class F(forms.ModelForm):\n    class Meta:\n        model = Order\n        fields = ['total', 'old']",
    "serializer": "class S(serializers.ModelSerializer):\n    x = serializers.CharField(source='order.old')\n"
    "    class Meta:\n        model = Receipt\n        fields = ['x']",
    "method field": "class S(serializers.ModelSerializer):\n    class Meta:\n        model = Order\n"
    "    def get_x(self, obj):\n        return obj.old",
    "admin": "@admin.register(Order)\nclass A(admin.ModelAdmin):\n    fieldsets = [('T', {'fields': [('total', 'old')]})]",
    "registered admin": "class A(admin.ModelAdmin):\n    search_fields = ['^order__old']\nadmin.site.register(Receipt, A)",
    "view": "class V(generic.DetailView):\n    model = Order\n    def f(self):\n        return self.get_object().old",
    "view's queryset": "class V(generic.ListView):\n    queryset = Order.objects.exclude(old='')",
}
NO_USES = {
    "another class": "class Cart:\n    old: str\ndef f(cart):\n    return cart.old",
    "a library's type": "import stripe\ndef f(order: stripe.Order):\n    return order.old",
    "another name": "def f(vendor_order):\n    return vendor_order.old",
    "admin's method": "@admin.register(Shop)\nclass A(admin.ModelAdmin):\n    list_display = ['old']\n    def old(self, obj): ...",
    "title": "@admin.register(Order)\nclass A(admin.ModelAdmin):\n    fieldsets = [('old', {'fields': ['total']})]",
}


@pytest.mark.parametrize("name", USES | NO_USES)
def test_a_column_that_goes(repo, name):
    django(repo, (USES | NO_USES)[name]).edit("shop/models.py", "    old = models.TextField()\n", "")
    assert errors(repo) == ["error field-removed public.shop_order.old"] * (name in USES)


def test_the_user_of_a_request(repo):
    django(repo, "def f(request):\n    return request.user.nick, request.user.is_authenticated")
    assert errors(repo.edit("shop/models.py", "nick", "alias")) == ["error field-removed public.shop_user.nick"]


def test_a_write_of_a_column_that_only_the_model_loses(repo):
    repo.write({"db/schema.sql": "create table shop_order (id int, old text, total int, shop_id int, buyer_id int);"})
    django(repo, "def f():\n    Order.objects.create(old='x')").edit(
        "shop/models.py", "    old = models.TextField()\n", ""
    )
    assert errors(repo) == ["error field-removed public.shop_order.old"]


MISTAKES = [
    "Order.objects.filter(totl__gt=1)", "Order.objects.values('totl')", "Receipt.objects.filter(order__totl=1)",
    "Order.objects.get(pk=1).totl",
]  # fmt: skip
SOUND = [
    "Order.objects.annotate(n=Count('receipt')).filter(n=1).first().n", "Shop.objects.filter(sales__isnull=True)",
    "Order.objects.get(pk=1).receipt", "Order.objects.get(pk=1).get_old_display", "Order.objects.raw('select 1 as n')[0].n",
    "(Order if x else Shop).objects.filter(city='')", "Order.objects.annotate(**x).filter(n=1)",
    "getattr(Order.objects.first(), 'n', None)",
]  # fmt: skip


@pytest.mark.parametrize("use", MISTAKES + SOUND)
def test_a_new_use_of_a_name_that_the_model_lacks(repo, use):
    django(repo, "").write({"shop/use.py": f"{HEAD}def f(x):\n    return {use}"})
    assert errors(repo) == ["error field-unknown public.shop_order.totl"] * (use in MISTAKES)


FLASK = """
from flask_login import LoginManager, UserMixin, current_user
from flask_sqlalchemy import SQLAlchemy
db, login = SQLAlchemy(), LoginManager()
class Member(UserMixin, db.Model):
    id = db.Column(db.Integer, primary_key=True)
    old = db.Column(db.Text)
class Post(db.Model):
    id = db.Column(db.Integer, primary_key=True)
class Tag(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    post = db.relationship("Post", backref="tags")
@login.user_loader
def load(key):
    return db.session.get(Member, key)
"""


def test_flask_logins_user(repo):
    repo.commit({"app.py": FLASK + "def f():\n    current_user.old = 1\n"}).edit("app.py", "    old = ", "    new = ")
    assert errors(repo) == ["error field-removed public.member.old"]


@pytest.mark.parametrize(
    "use",
    [
        "Post.titel",
        "Post.query.filter_by(titel=1)",
        "Post.tags",
        "Post.query.first().tags",
        "Post.query.select_from(Member).filter_by(old=1)",
        "Post.query.add_entity(Tag).first().Tag",
    ],
)
def test_a_new_name_in_sqlalchemy(repo, use):
    repo.commit({"app.py": FLASK}).write({"app.py": f"{FLASK}def f():\n    return {use}\n"})
    assert errors(repo) == ["error field-unknown public.post.titel"] * ("titel" in use)
