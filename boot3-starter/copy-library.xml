<?xml version="1.0" encoding="UTF-8"?>
<!--
  Copies the library and its tests from the autoconfigure module, with the names that Boot 3.5 has for Boot 4's classes.
  A file in this module's src replaces the one at the same path.
-->
<project default="copy">
  <!-- They apply in order. Each name follows "org.springframework.", unless it is a class's own. -->
  <filterchain id="boot3-names">
    <tokenfilter>
      <replacestring from="boot.cache.autoconfigure.metrics." to="boot.actuate.autoconfigure.metrics.cache."/>
      <replacestring from="boot.cache.autoconfigure.CachesEndpoint" to="boot.actuate.autoconfigure.cache.CachesEndpoint"/>
      <replacestring from="boot.cache.autoconfigure." to="boot.autoconfigure.cache."/>
      <replacestring from="boot.data.redis.autoconfigure." to="boot.autoconfigure.data.redis."/>
      <replacestring from="DataRedisAutoConfiguration" to="RedisAutoConfiguration"/>
      <replacestring from="DataRedisConnectionDetails" to="RedisConnectionDetails"/>
      <replacestring from="boot.health.autoconfigure.contributor." to="boot.actuate.autoconfigure.health."/>
      <replaceregex pattern="boot\.health(\.contributor|\.registry|\.actuate\.endpoint)?" replace="boot.actuate.health"/>
      <replacestring from="boot.restclient." to="boot.web.client."/>
      <replacestring from="boot.web.context.reactive." to="boot.web.reactive.context."/>

      <!-- Only tests use these. -->
      <replacestring from="boot.cache.actuate.endpoint." to="boot.actuate.cache."/>
      <replacestring from="boot.hibernate.autoconfigure." to="boot.autoconfigure.orm.jpa."/>
      <replacestring from="boot.jdbc.autoconfigure." to="boot.autoconfigure.jdbc."/>
      <replacestring from="boot.micrometer.metrics.autoconfigure." to="boot.actuate.autoconfigure.metrics."/>
      <replacestring from="boot.persistence.autoconfigure." to="boot.autoconfigure.domain."/>
      <replacestring from="boot.reactor.netty." to="boot.web.embedded.netty."/>
      <replacestring from="boot.webmvc.test.autoconfigure." to="boot.test.autoconfigure.web.servlet."/>
    </tokenfilter>
  </filterchain>

  <macrodef name="copy-sources">
    <attribute name="from"/>
    <attribute name="to"/>
    <sequential>
      <delete dir="@{to}"/>
      <copy todir="@{to}" encoding="UTF-8" preservelastmodified="true">
        <fileset dir="../autoconfigure/@{from}">
          <present present="srconly" targetdir="@{from}"/>
        </fileset>
        <filterchain refid="boot3-names"/>
      </copy>
    </sequential>
  </macrodef>

  <target name="copy">
    <copy-sources from="src/main" to="${main.sources}"/>
    <!-- Boot 3.5 takes an endpoint's parameter as optional only with Spring's own annotation. -->
    <replace file="${main.sources}/java/dev/weir/actuate/internal/WeirEndpoint.java" encoding="UTF-8" failOnNoReplacements="true"
             preserveLastModified="true" token="org.jspecify.annotations.Nullable" value="org.springframework.lang.Nullable"/>
    <copy-sources from="src/test" to="${test.sources}"/>
  </target>
</project>
