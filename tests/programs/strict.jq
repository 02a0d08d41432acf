# Goes before each filter of `holds`. To jq a missing field is null, which is less than any number and equal to
# another missing field, and `all` is true of an empty list. Here those are errors.

def ordered(a; b): [a, b] |
    if (map(type) | unique | length) > 1 or any(. == null or (type == "number" and isnan))
    then error("cannot order \(.[0]) and \(.[1])") else . end;
def is_less($a; $b): ordered($a; $b) | $a < $b;
def is_equal($a; $b):
    if $a == null and $b == null and ($expects_null | not) then error("both sides are null") else $a == $b end;
def is_true_of_all(f): if length == 0 then error("there is nothing to check") else all(f) end;

# jq looks its operators up by these names.
def _less(a; b): is_less(a; b);
def _greater(a; b): is_less(b; a);
def _lesseq(a; b): is_less(b; a) | not;
def _greatereq(a; b): is_less(a; b) | not;
def _equal(a; b): is_equal(a; b);
def all(f): is_true_of_all(f);
def all: is_true_of_all(.);
