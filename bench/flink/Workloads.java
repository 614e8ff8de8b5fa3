import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.functions.PatternProcessFunction;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.legacy.RichSinkFunction;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.util.Collector;

/** Runs W1, W2 or W5 on Flink CEP, and prints the matches and events a second of each run. */
public class Workloads {
  public static class Event {
    public char type;
    public int key;
    public int value;
    public long time;
  }

  // The cluster is in this process, so its tasks can share these.
  static volatile Event[] events;
  static volatile long startedAt, finishedAt, matches;

  static int state = (int) 2463534242L;

  static int random() {
    state ^= state << 13;
    state ^= state >>> 17;
    return state ^= state << 5;
  }

  static Event[] generate(int count) {
    Event[] all = new Event[count];
    for (int i = 0; i < count; i++) {
      all[i] = new Event();
      all[i].type = "ABCD".charAt(random() >>> 30);
      all[i].key = (random() >>> 1) % 1000;
      all[i].value = (random() >>> 1) % 1000;
      all[i].time = i;
    }
    return all;
  }

  static SimpleCondition<Event> is(char type) {
    return SimpleCondition.of(event -> event.type == type);
  }

  static Pattern<Event, ?> pattern(String workload) {
    Pattern<Event, Event> a = Pattern.<Event>begin("a").where(is('A'));
    switch (workload) {
      case "W1":
        return a.followedBy("b").where(is('B')).followedBy("c").where(is('C'))
            .within(Duration.ofSeconds(10));
      case "W2":
        return a.notFollowedBy("b").where(is('B')).within(Duration.ofSeconds(5));
      default:
        return a.followedByAny("b").where(is('B')).followedByAny("c").where(is('C'))
            .followedByAny("e").where(is('E')).within(Duration.ofMillis(100));
    }
  }

  static class Source implements SourceFunction<Event> {
    public void run(SourceContext<Event> context) {
      startedAt = System.nanoTime();
      for (Event event : events) {
        context.collectWithTimestamp(event, event.time);
        if (event.time % 200 == 199) context.emitWatermark(new Watermark(event.time));
      }
    }

    public void cancel() {}
  }

  static class OnePerMatch extends PatternProcessFunction<Event, Integer> {
    public void processMatch(Map<String, List<Event>> match, Context context, Collector<Integer> out) {
      out.collect(1);
    }
  }

  static class Counter extends RichSinkFunction<Integer> {
    long count;

    public void invoke(Integer one, Context context) {
      count++;
    }

    public void finish() {
      finishedAt = System.nanoTime();
      matches = count;
    }
  }

  public static void main(String[] arguments) throws Exception {
    String workload = arguments[0];
    boolean keyed = !workload.equals("W5");
    // W5 makes Flink keep every partial match, so it gets few events.
    events = generate(keyed ? 300_000 : 200);
    for (int run = 0; run < (keyed ? 4 : 2); run++) {
      Configuration configuration = new Configuration();
      for (String part : List.of("jobmanager", "taskmanager")) {
        configuration.setString(part + ".bind-host", "127.0.0.1");
      }
      configuration.setString("rest.bind-address", "127.0.0.1");
      configuration.setString("rest.address", "127.0.0.1");
      configuration.setString("taskmanager.host", "127.0.0.1");
      configuration.setString("pipeline.object-reuse", "true");
      StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(1, configuration);
      DataStream<Event> source = flink.addSource(new Source());
      CEP.pattern(keyed ? source.keyBy(event -> event.key) : source, pattern(workload))
          .inEventTime()
          .process(new OnePerMatch())
          .addSink(new Counter());
      flink.execute();
      System.out.println(matches + " " + events.length * 1e9 / (finishedAt - startedAt));
    }
  }
}
