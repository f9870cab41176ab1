/**
 * Encodes users' values as parts of Redis keys. Not API. This is a stored format, and never changes.
 *
 * <pre>
 * null  true  42  123e4567-…   null, booleans, whole numbers of any width, UUIDs
 * text  a%20b  %u00e9          text, with all but letters, digits and .-_:@/+=~ escaped
 * ''  '42'                     text that is empty, or would read as the first row
 * Color!RED  Double!0.1        enums, fractions (also BigDecimal!1.50) and java.time (LocalDate!2030-01-07)
 * Point(1,2)  User.Id(7)       records, and types with a KeyConverter
 * [a,b]                        lists, arrays and several arguments
 * &lt;a,b&gt;                        sets, sorted by their encoding
 * Map!&lt;[a,1],[b,2]&gt;            maps, sorted by their encoding
 * Sort![[name,DESC,false,NATIVE]]  Pageable![offset,size,sort]
 * Locale!de_AT  URI!…          the JDK's other value types (JdkKeys)
 * Query(name!bob,page!1)       other classes with their own equals (KeyFields)
 * #…                           the SHA-256 of any of these, in URL-safe Base64
 * </pre>
 *
 * <p>A class has its fields sorted by name, without those that are null, zero or ignored by {@code equals}. That form
 * also follows a map or collection whose subclass adds fields and an {@code equals}, and a {@code Pageable} with fields
 * of its own. Braces are escaped, so a user's text cannot name a hash tag.
 *
 * <p>The hash replaces an encoding of more than 128 characters, any with {@code weir.hash-keys}, and a secret (a
 * limit's {@code SecretSearch}, a cache's {@code Secrets}).
 *
 * <p>The encoding leaves out a Kotlin value class, a type's package, a remembered hash code and whatever a record's
 * accessor masks, so that equal keys are the same on every node. Those are the key's <b>details</b>. A cache keeps keys
 * that differ only in them as separate records under one Redis key, so one invalidation reaches them all. A package
 * counts as a detail once this node has met two types of that name.
 */
@NullMarked
package dev.weir.internal.key;

import org.jspecify.annotations.NullMarked;
