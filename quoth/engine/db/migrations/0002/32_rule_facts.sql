-- Format 1 filed a whole sentence under its first subject, so a change of diet, or the end of one
-- allergy, retired every allergy beside it. Those facts get keys that nothing else replaces.
UPDATE records AS r SET key = key || '.' || pk
WHERE kind = 'fact' AND provenance ->> 'tool' = 'rules' AND EXISTS (
    SELECT 1 FROM versions v WHERE v.record = r.pk AND v.version = r.version
        AND v.text LIKE '%allerg%' AND (
            r.key NOT LIKE '%.allergy.%'
            OR v.metadata ->> 'value' = 'yes'
                AND (v.text LIKE '%allergic to % and %'
                    OR replace(v.text, ', so ', ' ') LIKE '%allergic to %,%')
        )
);
