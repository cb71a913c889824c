name: warehouse
profile: warehouse
