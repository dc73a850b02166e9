DO {% filter dollar_quoted("lock") %}
DECLARE
    captured regclass := {{ table | name | literal }};
BEGIN
{% include "lock.sql" %}
END
{% endfilter %};
