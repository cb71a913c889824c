"""However SQL is garbled, it gives a result or a blind spot. DOWNWIND_DEBUG turns a failure of our own into an error."""

import random
import re

import pytest
from downwind.model.dialects import DIALECTS

SCRIPT = """
create table t (a int not null, b struct<c int, d text>, j json, primary key (a), like u);
alter table t add column e int after a, drop column b cascade, alter column a type bigint, rename column j to k;
create or replace view v (x, y) as with recursive r(n) as (select 1 union all select n + 1 from r)
select t.* except (a) replace (1 as e), (select max(n) from r) from t left join lateral unnest(t.j) z (i) using (a);
insert into t (a, e) select j->>'k', sum(a) over (partition by e order by 1) from t group by all on conflict (a) do update set e = excluded.e;
merge into t using (select * from v) s on t.a = s.x when matched then update set a = s.y when not matched then insert (a) values (1);
create function f(n int) returns trigger language plpgsql as $$ declare k int; begin select a into k from t; new.a := 1; end $$;
create trigger g before insert on t for each row execute function f();
select jsonb_build_object('k', a), struct(a as z).z, case when a > 1 then 'x' end from t pivot (sum(a) for e in (1, 2));
update t set (a, e) = (select x, y from v) from v where exists (select * from t unpivot (p for q in (a, e))) returning *;
exec sp_rename 'dbo.t.a', 'b', 'column'; copy t (a) to stdout; rename table t to w; drop view if exists v, w cascade;
"""


def garbled(rng):
    tokens = re.findall(r"\$\$|'[^']*'|\w+|\S|\n", SCRIPT)
    for _ in range(25):
        at = rng.randrange(len(tokens))
        tokens[at : at + rng.choice([1, 1, 2, 6])] = rng.choice([[], [rng.choice(tokens)], [";"], tokens[at - 2 : at]])
    return " ".join(tokens)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_garbled_sql(dialect, repo):
    rng = random.Random(dialect)
    repo.commit({"downwind.toml": f'dialect = "{dialect}"', "s.sql": SCRIPT})
    for _ in range(6):
        report = repo.write({"s.sql": garbled(rng)}).check()
        assert report["blind_spots"]
