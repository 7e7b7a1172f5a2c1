import com.yahoo.labs.samoa.instances.DenseInstance;
import com.yahoo.labs.samoa.instances.Instance;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import moa.classifiers.Classifier;
import moa.classifiers.functions.MajorityClass;
import moa.classifiers.functions.NoChange;
import moa.classifiers.functions.Perceptron;
import moa.options.ClassOption;
import moa.options.OptionHandler;
import moa.streams.InstanceStream;
import moa.streams.generators.HyperplaneGenerator;

/**
 * MOA in a bare loop. Answers "learn NAME WIDTH STEPS", "generate - WIDTH STEPS", "mistakes NAME CSV" and
 * "stream STEPS COMMAND", where the command names any stream as MOA's own command line does.
 */
public class Moa {
    static double sink; // keeps the compiler from dropping the work

    static HyperplaneGenerator stream(int width) {
        HyperplaneGenerator stream = new HyperplaneGenerator();
        stream.numAttsOption.setValue(width);
        stream.numDriftAttsOption.setValue(width);
        stream.magChangeOption.setValue(1e-4);
        stream.noisePercentageOption.setValue(0);
        stream.prepareForUse();
        return stream;
    }

    static Classifier learner(String name, HyperplaneGenerator stream) {
        Classifier learner =
                name.equals("majority") ? new MajorityClass()
                : name.equals("perceptron") ? new Perceptron() : new NoChange();
        learner.setModelContext(stream.getHeader());
        learner.prepareForUse();
        return learner;
    }

    static int step(Classifier learner, Instance example) {
        boolean right = learner.correctlyClassifies(example);
        learner.trainOnInstance(example);
        return right ? 0 : 1;
    }

    static double answer(String[] words) throws Exception {
        if (words[0].equals("stream")) {
            String command = String.join(" ", Arrays.copyOfRange(words, 2, words.length));
            Object stream = ClassOption.cliStringToObject(command, InstanceStream.class, null);
            ((OptionHandler) stream).prepareForUse();
            return secondsPerStep((InstanceStream) stream, null, Integer.parseInt(words[1]));
        }
        if (words[0].equals("mistakes")) {
            HyperplaneGenerator stream = stream(2);
            Classifier learner = learner(words[1], stream);
            int mistakes = 0;
            for (String line : Files.readAllLines(Path.of(words[2]))) {
                double[] values = Arrays.stream(line.split(",")).mapToDouble(Double::parseDouble).toArray();
                Instance example = new DenseInstance(1, values);
                example.setDataset(stream.getHeader());
                mistakes += step(learner, example);
            }
            return mistakes;
        }
        HyperplaneGenerator stream = stream(Integer.parseInt(words[2]));
        Classifier learner = words[0].equals("learn") ? learner(words[1], stream) : null;
        return secondsPerStep(stream, learner, Integer.parseInt(words[3]));
    }

    static double secondsPerStep(InstanceStream stream, Classifier learner, int steps) {
        double total = 0;
        long began = System.nanoTime();
        for (int t = 0; t < steps; t++) {
            Instance example = stream.nextInstance().getData();
            total += learner == null ? example.classValue() : step(learner, example);
        }
        sink = total;
        return (System.nanoTime() - began) / 1e9 / steps;
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = lines.readLine()) != null; ) {
            System.out.println(answer(line.split(" ")));
        }
    }
}
